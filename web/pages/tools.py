"""Connections: an admin's settings for them, and each member's own credential."""

from collections import defaultdict

from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_POST
from pydantic import Field

from agents.access import visible_agents
from agents.tools.connections import actions, credentials, grants, oauth
from agents.tools.connections.client_metadata import redirect_uri
from agents.tools.connections.grants import find_connection
from agents.tools.models import Auth, Connection
from web.forms import Form
from web.views import PageRequest, done, leads_elsewhere
from willow.errors import Refusal
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.text import Text, digest
from willow.validation import Input, Invalid


class Gift(Input):
    to: Text = Field(title="Give to")
    tools: list[Text] = Field([], title="Only these tools", description="Tick none to give all, now and later.")


def _account(connection: Connection, member: Member) -> dict[str, bool]:
    signed_in = credentials.is_signed_in(connection, member)
    return {"signed_in": signed_in, "turned_down": signed_in and credentials.was_turned_down(connection, member)}


def connections(request: PageRequest) -> HttpResponse:
    rows = [(each, _account(each, request.user)) for each in grants.visible_connections(request.user).order_by("name")]
    return render(request, "web/tools/list.html", {"connections": rows})


def new_connection(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(actions.ConnectionSettings, request)
    form.offer("auth", Auth.choices)
    for name, auth in {"token": Auth.SHARED, "client_id": Auth.OAUTH, "client_secret": Auth.OAUTH}.items():
        form.fields[name].when = f"auth={auth}"
    if form.submitted:
        with form:
            wanted = form.cleaned()
            if not wanted.name:
                raise Invalid({"name": "Field required"})
            others = request.user.organization.connections
            if others.filter(name__iexact=wanted.name).exists():
                raise Invalid({"name": "must differ from every other connection's"})
            slug = slugify(wanted.name).replace("_", "-").lstrip("0123456789-")[:20]
            if not slug or others.filter(slug=slug).exists():
                slug = f"{slug[:13] or 'mcp'}-{digest(wanted.name)[:6]}"
            actions.save_connection(request.user, slug, wanted)
            return done(request, "Connected. Now give it to an agent, and to members.", "connection", slug)
    return render(request, "web/tools/new.html", {"form": form, "redirect_uri": redirect_uri()}, status=form.status)


@leads_elsewhere
def connection_page(request: PageRequest, slug: str) -> HttpResponse:
    member, connection, asked = request.user, find_connection(request.user, slug), request.POST.get("do")
    if asked == "sign-in":
        return HttpResponseRedirect(oauth.sign_in_url(member, connection))
    tools = grants.visible_tools(member, connection)
    own = Form(actions.OwnToken, request, prefix="own", submitted=asked == "token")
    gift = Form(Gift, request, submitted=asked == "give")
    initial = {"name": connection.name, "token": connection.token}
    only = ["name", "token"] if connection.auth == Auth.SHARED else ["name"]
    change = Form(actions.ConnectionSettings, request, initial, only=only, submitted=asked == "change")
    gift.offer("to", _holders(request) if member.is_admin else [])
    gift.offer("tools", [(tool.remote_name, tool.remote_name) for tool in tools])
    if own.submitted:
        with own:
            actions.save_own_token(member, connection, own.cleaned())
            return done(request, "Your token works, and is saved.", "connection", slug)
    if gift.submitted:
        with gift:
            given = gift.cleaned()
            held = grants.give_more(member, connection, _holder(request, given.to), given.tools or None)
            news = f"Given. They now have {', '.join(held) if held else 'all its tools'}."
            return done(
                request,
                news + " For fewer, take those back first." * (held != (sorted(given.tools) or None)),
                "connection",
                slug,
            )
    if change.submitted:
        with change:
            kept = {"url": connection.url, "auth": connection.auth, "token": change.data().get("token", "")}
            actions.save_connection(member, slug, change.cleaned(**kept))
            return done(request, "Saved.", "connection", slug)
    context = {
        "connection": connection,
        "tools": tools,
        **_account(connection, member),
        "grants": list(connection.grants.select_related("agent", "member").order_by("pk")),
        "has_agent": connection.grants.exclude(agent=None).exists(),
        "own": own,
        "gift": gift,
        "change": change,
    }
    return render(request, "web/tools/connection.html", context, status=max(own.status, gift.status, change.status))


def _holders(request: PageRequest) -> list[tuple[str, str]]:
    members = request.user.organization.members.filter(is_active=True).order_by("name", "email")
    return [
        *((f"agents:{each.slug}", f"{each.name} (agent)") for each in visible_agents(request.user).order_by("name")),
        ("members:everyone", "Every member"),
        *((f"members:{each.pk}", each.display_name) for each in members),
    ]


def _holder(request: PageRequest, chosen: str) -> grants.Holder:
    kind, _, name = chosen.partition(":")
    return grants.find_holder(request.user, kind, name)


def _save_ticks(request: PageRequest, slug: str) -> Connection:
    """Only those that were changed on the page: someone else, or the server, may have changed the others since."""
    connection = find_connection(request.user, slug)
    require_admin(request.user)
    changes: dict[str, dict[str, bool]] = defaultdict(dict)
    for name in actions.ToolSettings.model_fields:
        ticked = set(request.POST.getlist(name))
        for tool_id in ticked ^ set(request.POST.getlist(f"{name}-was")):
            changes[tool_id][name] = tool_id in ticked
    for tool in connection.tools.all():
        if change := changes.get(str(tool.pk)):
            actions.change_tool(request.user, connection, tool.remote_name, actions.ToolSettings(**change))
    return connection


@require_POST
def save_tools(request: PageRequest, slug: str) -> HttpResponse:
    _save_ticks(request, slug)
    return done(request, "Saved.", "connection", slug)


@require_POST
def mark_safe(request: PageRequest, slug: str) -> HttpResponse:
    actions.mark_read_only_tools_safe(request.user, _save_ticks(request, slug))
    return done(request, "Saved, and its read-only tools are marked safe for meetings.", "connection", slug)


@require_POST
def list_again(request: PageRequest, slug: str) -> HttpResponse:
    connection = _save_ticks(request, slug)
    try:
        actions.list_tools_again(request.user, connection)
    except Refusal:
        if not connection.problem:
            raise
        return redirect("connection", slug)  # which shows the problem
    return done(request, "Its tools are up to date.", "connection", slug)


@require_POST
def take_back(request: PageRequest, slug: str) -> HttpResponse:
    grants.take_back(request.user, find_connection(request.user, slug), _holder(request, request.POST.get("of", "")))
    return done(request, "Taken back.", "connection", slug)


@require_POST
def sign_out(request: PageRequest, slug: str) -> HttpResponse:
    actions.remove_credential(request.user, find_connection(request.user, slug))
    return done(request, "Willow no longer holds your credential.", "connection", slug)


@require_POST
def remove(request: PageRequest, slug: str) -> HttpResponse:
    actions.remove_connection(request.user, find_connection(request.user, slug))
    return done(request, "Removed.", "connections")


def signed_in(request: PageRequest) -> HttpResponse:
    connection = actions.finish_sign_in(request.user, request.GET.dict())
    return done(request, f"You are signed in to {connection.name}.", "connection", connection.slug)


urlpatterns = [
    path("tools", connections, name="connections"),
    path("tools/_new", new_connection, name="new_connection"),  # no slug starts with an underscore
    path("tools/<slug:slug>", connection_page, name="connection"),
    path("tools/<slug:slug>/settings", save_tools, name="save_tools"),
    path("tools/<slug:slug>/mark-safe", mark_safe, name="mark_tools_safe"),
    path("tools/<slug:slug>/list", list_again, name="list_tools_again"),
    path("tools/<slug:slug>/take-back", take_back, name="take_back_tools"),
    path("tools/<slug:slug>/sign-out", sign_out, name="remove_credential"),
    path("tools/<slug:slug>/remove", remove, name="remove_connection"),
    path("oauth/tools", signed_in),
]
