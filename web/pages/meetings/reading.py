"""A meeting's page, from before the call until after it."""

import time
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from agents.access import may_use
from agents.platform import destination_of
from agents.platforms.willow.default_model import lacks_model
from meetings.core import access, destinations
from meetings.core.booking import own_start
from meetings.core.status import is_leaving
from meetings.models import Meeting, State
from meetings.rehearsal.calls import PROVIDER
from meetings.summary.stored import left_out_of
from meetings.summary.writing import under_way
from meetings.transcript.lines import Said, lines_of
from triggers.slack.audience import let_in
from triggers.web_chat.sessions import page_sessions
from web.conversation import conversation
from web.forms import Form
from web.pages.meetings import changes, forms
from web.pages.meetings.receipt import receipt
from web.pages.meetings.sharing import who_can_read
from web.pages.meetings.timeline import timeline
from web.pages.meetings.transcript import as_html
from web.views import PageRequest
from willow.orgs.models import Member


def meeting(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    let_in(request.user, meeting_id)
    return show(request, access.find_meeting(request.user, meeting_id))


def show(request: PageRequest, meeting: Meeting, status: int = 200, **refused: Form[Any]) -> HttpResponse:
    member = request.user
    context: dict[str, Any] = {
        "meeting": meeting,
        "agent": meeting.agent,
        "is_open": meeting.state in Meeting.OPEN,
        "is_leaving": is_leaving(meeting),
        "is_rehearsal": meeting.provider == PROVIDER,
        "is_bringer": meeting.bringer_id == member.pk,
        "may_stop": access.may_stop(member, meeting),
        "readable": access.may_read(member, meeting),
        "forms": forms.blank(request, meeting.room_brief) | refused,
    }
    if context["is_open"] and not context["is_rehearsal"]:
        context["stream"] = changes.stream(request, meeting)
    context["may_withdraw"] = context["may_stop"] or meeting.requests.filter(member=member, standing=True).exists()
    if context["readable"]:
        context |= _content(request, meeting) | who_can_read(member, meeting, context["forms"]["share"])
        if not context["is_open"]:
            context |= _afterwards(member, meeting)
    if context["is_bringer"] and not meeting.erased and destinations.awaits_consent(meeting):
        context |= {
            "moved_to": destination_of(meeting.agent).name,
            "agree": destinations.agreeing(meeting, meeting.agent),
        }
    if context["is_bringer"] and meeting.state == State.SCHEDULED and (own := own_start(meeting)) > meeting.starts_at:
        context["own_start"] = own
    context["lacks_model"] = context["is_rehearsal"] and context["is_bringer"] and lacks_model(meeting.agent)
    context["poll"] = _poll_seconds(meeting, context)
    return render(request, "web/meetings/meeting.html", context, status=status)


def _poll_seconds(meeting: Meeting, context: dict[str, Any]) -> float | None:
    if meeting.state == State.SCHEDULED:
        return 10
    if (
        context["is_open"]
        or context["is_leaving"]
        or meeting.state == State.ENDED
        or context.get("thinking")
        or context.get("rewriting")
    ):
        return 1
    return 5 if "receipt" in context and context["receipt"]["unsettled"] else None


def _content(request: PageRequest, meeting: Meeting) -> dict[str, Any]:
    """A page that asks for an update, and is still in the same state, gets only the lines that it lacks."""
    after = request.headers.get("Willow-After", "")[:18]
    if updating := after.isdecimal() and request.headers.get("Willow-Phase") == meeting.state:
        fresh = meeting.lines.filter(Q(pk__gt=after) | Q(grows_until__gt=time.time() - 10)).order_by("start", "pk")
        lines = list(map(Said._make, fresh.values_list(*Said._fields)))
    else:
        lines = lines_of(meeting)
    moves = meeting.presence.order_by("at", "-present").values_list("participant", "name", "present")
    people = {participant: (name, present) for participant, name, present in moves}
    return {
        "transcript": as_html(lines),
        "last_line": max((line.id for line in lines), default=int(after) if updating else 0),
        "timeline": None if updating or meeting.state in Meeting.OPEN else timeline(lines),
        "chat": meeting.chat.filter(private=False).order_by("at", "pk").values_list("sender", "text", "from_agent"),
        "present": sorted({name for name, present in people.values() if present}),
        "briefs": meeting.requests.filter(member=request.user).exclude(brief="").values_list("brief", flat=True),
        "lines_to_play": meeting.pending_cues.count() if meeting.provider == PROVIDER else 0,
    }


def _afterwards(member: Member, meeting: Meeting) -> dict[str, Any]:
    context: dict[str, Any] = {
        "receipt": receipt(meeting),
        "can_ask": meeting.state == State.DONE and not meeting.erased and may_use(member, meeting.agent),
    }
    if meeting.summary and meeting.bringer_id == member.pk:
        context |= {"editable": meeting, "left_out": left_out_of(meeting), "rewriting": under_way(meeting).exists()}
    if session := page_sessions(meeting).filter(member=member).order_by("created_at").first():
        context |= conversation(session, session.messages.filter(turn__isnull=False))
    return context
