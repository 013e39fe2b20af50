from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents.access import visible_agents
from meetings.core.access import listed_meetings, readable_meetings, shared_with_team
from meetings.models import Meeting, State
from meetings.rehearsal.calls import PROVIDER
from meetings.text.services import CHAT_LIMITS, Service
from web.views import PAGE_SIZE, PageRequest, paged
from willow.orgs.models import Member

GROUPS = {
    "live": (Q(state__in=Meeting.ARRIVED), "-starts_at"),
    "upcoming": (Q(state=State.SCHEDULED), "starts_at"),
    "past": (~Q(state__in=Meeting.OPEN), "-starts_at"),
}
PLACES = {
    **{name: (Service(name).label, Q(service=name) & ~Q(provider=PROVIDER)) for name in CHAT_LIMITS},
    PROVIDER: ("Rehearsals", Q(provider=PROVIDER)),
    Service.IMPORTED.value: ("Imports", Q(service=Service.IMPORTED)),
}
# How many of each group the overview shows.
GLANCE = 8


def home(request: PageRequest) -> HttpResponse:
    return redirect("meetings")


def meetings(request: PageRequest) -> HttpResponse:
    member, chosen = request.user, request.GET
    agents = dict(visible_agents(member).order_by("name").values_list("slug", "name"))
    filters = Q()
    if chosen.get("agent") in agents:
        filters &= Q(agent__slug=chosen["agent"])
    if (place := chosen.get("place", "")) in PLACES:
        filters &= PLACES[place][1]
    if chosen.get("whose") == "mine":
        filters &= Q(bringer=member)
    teams = {str(team.pk): team for team in member.teams.order_by("name")}
    if team := teams.get(chosen.get("whose", "")):
        filters &= shared_with_team(team)
    # Only ids, so that a late page does not join and decode all the rows before it.
    ids = listed_meetings(member).filter(filters).values_list("pk", flat=True)
    groups = {name: ids.filter(which).order_by(order, "pk") for name, (which, order) in GROUPS.items()}
    # Picked before they are sorted, or SQLite would go through the whole history in order, to find none.
    live = Meeting.objects.filter(pk__in=groups["live"]).values_list("pk", flat=True)
    groups["live"] = live.order_by("-starts_at", "pk")
    context = {"agent_names": agents.items(), "places": PLACES, "filtered": bool(filters), "tabs": GROUPS}
    context["teams"] = teams.items()
    if (tab := chosen.get("show", "")) in groups:
        page = paged(request, groups[tab])
        context |= {"tab": tab, "page": page}
        found, most = {tab: list(page)}, PAGE_SIZE
    else:
        found, most = {name: list(group[: GLANCE + 1]) for name, group in groups.items()}, GLANCE
    rows = _rows(member, [pk for group in found.values() for pk in group[:most]])
    context["groups"] = [
        (name, [rows[pk] for pk in group[:most]], len(group) > most) for name, group in found.items() if group
    ]
    return render(request, "web/meetings/list.html", context)


def _rows(member: Member, ids: list[UUID]) -> dict[UUID, Meeting]:
    """The titles of those that the member may not read are left out."""
    shown = ("title", "state", "service", "provider", "starts_at", "paused_until")
    meetings = Meeting.objects.select_related("agent", "bringer")
    rows = meetings.only(*shown, "agent__name", "bringer__name", "bringer__email").in_bulk(ids)
    readable = set(readable_meetings(member).filter(pk__in=ids).values_list("pk", flat=True))
    for pk in rows.keys() - readable:
        rows[pk].title = ""
    return rows
