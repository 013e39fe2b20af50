from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from agents.access import visible_agents
from meetings.access import readable_meetings, visible_meetings
from meetings.models import Meeting, State
from meetings.rehearsal import PROVIDER
from meetings.services import CHAT_LIMITS, Service
from web.views import PageRequest, paged

GROUPS = {
    "live": (Q(state__in=Meeting.ARRIVED), "-starts_at"),
    "upcoming": (Q(state=State.SCHEDULED), "starts_at"),
    "past": (~Q(state__in=Meeting.OPEN), "-starts_at"),
}
PLACES = {
    **{name: (Service(name).label, Q(platform=name) & ~Q(provider=PROVIDER)) for name in CHAT_LIMITS},
    PROVIDER: ("Rehearsals", Q(provider=PROVIDER)),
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
    rows = (
        visible_meetings(member)
        .filter(filters)
        .annotate(readable=Exists(readable_meetings(member).filter(pk=OuterRef("pk"))))
        .select_related("agent", "bringer")
        .defer("url", "summary", "notes", "agent__config", "agent__signing_secret", "agent__instructions")
    )
    groups = {name: rows.filter(which).order_by(order, "pk") for name, (which, order) in GROUPS.items()}
    context = {"agent_names": agents.items(), "places": PLACES, "filtered": bool(filters), "tabs": GROUPS}
    if (tab := chosen.get("show", "")) in groups:
        page = paged(request, groups[tab])
        context |= {"tab": tab, "page": page, "groups": [(tab, page, False)] if page else []}
    else:
        firsts = {name: list(group[: GLANCE + 1]) for name, group in groups.items()}
        context["groups"] = [(name, first[:GLANCE], len(first) > GLANCE) for name, first in firsts.items() if first]
    return render(request, "web/meetings/list.html", context)
