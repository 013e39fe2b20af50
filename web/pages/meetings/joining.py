"""Sending an agent into a call, and changing that booking."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from pydantic import Field, NaiveDatetime

from agents.access import find_agent, visible_agents
from agents.models import Access, Agent
from meetings.core import access, booking, controls, lifecycle, spoken_language, templates
from meetings.core.eligibility import TRIGGER, why_ineligible
from meetings.models import Meeting, State
from meetings.providers.base import providers
from meetings.summary import editing
from meetings.text.links import Link
from triggers.web_chat.sessions import page_session
from web.forms import Form, about
from web.views import PageRequest, done
from willow.errors import Conflict, Refusal
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line, Text
from willow.validation import Input

NO_TRIGGER = "It does not have the Meetings trigger. Whoever manages it can add that."


class Join(Input):
    url: Text = Field(max_length=8000, title="Meeting link", description="Zoom, Google Meet or Teams.")
    agent: Text = Field(max_length=60)
    join_at: NaiveDatetime | None = Field(None, title="Time", json_schema_extra={"widget": "datetime-local"})
    title: Line = Field("", max_length=300, description="Optional. The agent may tell the room.")
    template: Text = Field("", max_length=60, description="For the notes.")
    language: spoken_language.ForOneMeeting = Field("", description="What is spoken in the call.")
    brief: booking.Brief = Field(
        "", description="Optional, and kept from the room. What the agent should look out for."
    )
    room_brief: booking.RoomBrief = ""


def agents_to_bring(member: Member) -> list[tuple[str, str]]:
    return agent_choices(member)[0]


def agent_choices(member: Member) -> tuple[list[tuple[str, str]], list[tuple[Agent, str]]]:
    """Those that the member can bring, and the others that they may use, each with why not."""
    chosen = Q(access=Access.RESTRICTED, pk__in=member.restricted_agents.values("pk"))
    usable = visible_agents(member).filter(Q(access=Access.ORGANIZATION) | Q(owner=member) | chosen).order_by("name")
    ready = set(usable.filter(triggers__kind=TRIGGER).values_list("pk", flat=True))
    reasons = [(agent, why_ineligible(agent) or NO_TRIGGER * (agent.pk not in ready)) for agent in usable]
    return [(agent.slug, agent.name) for agent, why in reasons if not why], [each for each in reasons if each[1]]


def _form(request: PageRequest, initial: dict[str, Any], only: list[str] | None = None) -> Form[Join]:
    form = Form(Join, request, initial, only=only)
    form.offer("template", [("", "The agent's own"), *templates.choices(request.user.organization_id)])
    if "language" in form.fields:
        form.offer(
            "language", [("", "The agent's own"), *spoken_language.choices(*filter(None, [initial.get("language")]))]
        )
    if "join_at" in form.fields:
        form.fields["join_at"].help = f"In {request.user.time_zone}. Leave it empty to join now."
    return form


def _link_and_time(new: Join, member: Member) -> tuple[Link, datetime | None]:
    with about("url"):
        booking.check_link(link := booking.read_link(new.url), settings.MEETING_PROVIDER)
    with about("join_at"):
        booking.start_time(join_at := new.join_at and _in_zone(new.join_at, member))
    return link, join_at


def join(request: PageRequest) -> HttpResponse:
    member, (agents, missing) = request.user, agent_choices(request.user)
    form = _form(request, _initial(request))
    form.offer("agent", agents)
    context: dict[str, Any] = {"form": form, "agents": agents, "missing": missing}
    if form.submitted:
        with form, atomic():
            new = form.cleaned()
            agent, (link, join_at) = find_agent(member, new.agent), _link_and_time(new, member)
            earlier, answer = booking.booked_nearby(member, agent, link, join_at), request.POST.get("earlier")
            if not earlier or answer == "keep":
                return _book(request, agent, new, link, join_at)
            if answer == str(earlier.pk):
                typed = {name for name, value in new if value} - {"agent"}
                return _save(request, earlier, new, typed | {"join_at"})
            is_apart = abs(earlier.starts_at - booking.start_time(join_at)) > booking.SAME_MEETING
            context |= {"earlier": earlier, "is_apart": is_apart}
    unready = providers[settings.MEETING_PROVIDER].why_unready()
    return render(request, "web/meetings/join.html", {**context, "unready": unready}, status=form.status)


def _book(request: PageRequest, agent: Agent, new: Join, link: Link, join_at: datetime | None) -> HttpResponse:
    session, details = (
        page_session(agent, request.user, inbox=True),
        new.model_dump(exclude={"url", "agent", "join_at"}),
    )
    meeting = booking.request_join(session, request.user, link, join_at=join_at, **details).meeting
    if meeting.bringer_id == request.user.pk:
        return redirect("meeting", meeting.pk)
    news = f"{meeting.bringer.display_name} is already bringing it, and has been asked to share the notes."
    return done(request, news, "meeting", meeting.pk)


def edit(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_bringer(request.user, meeting)
    if meeting.state not in Meeting.OPEN and request.method == "GET":
        return redirect("edit_notes", meeting_id)
    settled = {State.SCHEDULED: [], State.LIVE: ["url", "join_at", "language"]}.get(State(meeting.state), ["language"])
    initial = _as_booked(meeting)
    form = _form(request, initial, [name for name in Join.model_fields if name not in ("agent", *settled)])
    if form.submitted:
        with form, atomic():
            if any(request.POST.get(name, initial[name]) != initial[name] for name in settled):
                raise Conflict(f"{meeting.agent.name} has set out meanwhile, so only what is below can still change.")
            new = form.cleaned(**{name: initial[name] or None for name in ("agent", *settled)})
            changed = {each.name for each in form if each.value != initial[each.name]}
            return _save(request, meeting, new, changed)
    return render(request, "web/meetings/edit.html", {"meeting": meeting, "form": form}, status=form.status)


def _save(request: PageRequest, meeting: Meeting, new: Join, changed: set[str]) -> HttpResponse:
    member, before = request.user, meeting.pk
    moves: dict[str, Any] = new.model_dump(include=changed & {"brief", "language"})
    if changed & {"url", "join_at"}:
        moves["link"], join_at = _link_and_time(new, member)
        moves["join_at"] = join_at or timezone.now() if "join_at" in changed else None
    meeting = booking.change(member, meeting, **moves)
    if meeting.bringer_id != member.pk:
        news = f"{meeting.bringer.display_name} is already bringing it then, and has been asked to share the notes."
        return done(request, news, "meeting", meeting.pk)
    if "title" in changed:
        editing.rename(member, meeting, new.title)
    if "template" in changed:
        editing.choose_template(member, meeting, new.template)
    if "room_brief" in changed:
        controls.open_to_the_room(member, meeting, new.room_brief)
    left = Meeting.objects.filter(pk=before, state__in=Meeting.OPEN).exclude(pk=meeting.pk).exists()
    return done(
        request, "Saved." + " A colleague who also asked keeps the earlier booking." * left, "meeting", meeting.pk
    )


def _as_booked(meeting: Meeting) -> dict[str, Any]:
    """As the form shows it. A time that has passed is left out, which means now."""
    start = booking.own_start(meeting)
    return {
        "url": meeting.url,
        "agent": meeting.agent.slug,
        "join_at": f"{timezone.localtime(start):%Y-%m-%dT%H:%M}" if start > timezone.now() else "",
        "title": meeting.title,
        "template": meeting.template,
        "language": meeting.language,
        "brief": booking.brief_of(lifecycle.bringers_requests(meeting)),
        "room_brief": meeting.room_brief,
    }


def _initial(request: PageRequest) -> dict[str, Any]:
    if "again" not in request.GET:
        return {"agent": request.GET.get("agent")}
    failed = access.find_meeting(request.user, request.GET["again"])
    access.require_bringer(request.user, failed)
    return _as_booked(failed)


def _in_zone(time: datetime, member: Member) -> datetime:
    local = time.replace(tzinfo=member.zone)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise Refusal(f"The clocks change then in {member.time_zone}, so that time comes twice or not at all.")
    return local
