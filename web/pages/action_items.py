"""The action items of a member's meetings."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from meetings.features.action_items import items, listing
from meetings.features.action_items.api import ItemChange
from meetings.features.action_items.models import ItemState
from meetings.models import Meeting
from web.forms import Form
from web.views import PAGE_SIZE, PageRequest, back
from willow.errors import Conflict
from willow.orgs.models import Member

TABS = {"": "Open", "mine": "Mine", "done": "Done", "dismissed": "Dismissed"}
TOLD = {ItemState.OPEN: "Opened again.", ItemState.DONE: "Marked as done.", ItemState.DISMISSED: "Dismissed."}


def action_items(request: PageRequest) -> HttpResponse:
    tab = shown if (shown := request.GET.get("show", "")) in TABS else ""
    state = tab if tab in ItemState.values else ItemState.OPEN
    before = int(last) if (last := request.GET.get("before", "")[:30]).isdecimal() else None
    found = list(listing.latest(request.user, state, count=PAGE_SIZE + 1, mine=tab == "mine", before=before))
    older = found[PAGE_SIZE - 1].pk if found[PAGE_SIZE:] else None
    # A meeting's items stand in the order in which they came up.
    page = sorted(found[:PAGE_SIZE], key=lambda item: (-item.meeting.starts_at.timestamp(), item.pk))
    context = {"page": page, "before": before, "older": older, "tabs": TABS, "tab": tab}
    return render(request, "web/action_items/list.html", context)


@require_POST
def change(request: PageRequest, item_id: int) -> HttpResponse:
    state = Form(ItemChange, request).cleaned().state
    items.set_state(request.user, items.find_item(request.user, item_id), state)
    messages.success(request, TOLD[state])
    return back(request)


@require_POST
def do(request: PageRequest, item_id: int) -> HttpResponse:
    try:
        turn = items.hand_to_agent(request.user, items.find_item(request.user, item_id))
    except Conflict as too_late:
        messages.error(request, str(too_late))
    else:
        messages.success(request, f"{turn.session.agent.name} will answer where you asked it to join.")
    return back(request)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    found = list(listing.readable(member).filter(meeting=meeting).order_by("pk"))
    return {"items": found} if found else None


urlpatterns = [
    path("action-items", action_items, name="action_items"),
    path("action-items/<int:item_id>", change, name="change_action_item"),
    path("action-items/<int:item_id>/do", do, name="do_action_item"),
]
