"""The meeting tools, the same on every platform."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from agents.models import Role, Turn
from agents.tools.gateway import Tool
from agents.triggers import trigger_kinds
from agents.turns import mark_read
from meetings.core import access, booking, controls, spoken_language, status
from meetings.core.context import meeting_of
from meetings.core.destinations import open_to, shown_to
from meetings.models import Meeting, State
from meetings.text.links import Link, find_links
from meetings.text.ranking import search
from meetings.transcript.lines import as_text, lines_of
from willow.errors import NotFound, Refusal
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input

IN_CONVERSATION = ("message",)
ANYWHERE = (*IN_CONVERSATION, "meeting_chat", "meeting_summary")

JoinAt = Annotated[datetime | None, Field(description="ISO 8601; the member's own zone unless given. Omit for now.")]


class Join(Input):
    url: Text = Field(max_length=8000, description="The link, exactly as the member gave it")
    join_at: JoinAt = None
    brief: booking.Brief | None = None
    template: Text | None = Field(
        None, max_length=60, description="For the notes, if the member named one: stand-up, sales-call and so on"
    )
    language: spoken_language.ForOneMeeting | None = None


class WhichMeeting(Input):
    meeting_id: UUID | None = Field(None, description="Omit for this conversation's current meeting")


class Move(WhichMeeting):
    join_at: JoinAt = None


class Search(WhichMeeting):
    question: Text = Field(max_length=2000)


def links_given(turn: Turn) -> Iterator[Link]:
    """Those that the acting member wrote in this conversation, the latest first.

    Links from before the latest summary are left out, or words spoken in that meeting could send the agent back to one.
    """
    messages = turn.session.messages
    summarized = messages.filter(kind="summary", turn=None, created_at__lt=turn.created_at).order_by("pk").last()
    written = messages.filter(
        role=Role.USER, member=turn.member, turn__lte=turn.pk, pk__gt=summarized.pk if summarized else 0
    )
    for text in written.order_by("-pk").values_list("text", flat=True)[:50]:
        yield from find_links(text)


def _in_members_zone(turn: Turn, moment: datetime | None) -> datetime | None:
    return moment.replace(tzinfo=turn.member.zone) if moment and moment.tzinfo is None else moment


def _join(turn: Turn, arguments: Join) -> str:
    asked = booking.read_link(arguments.url)
    # The member's own spelling is used, so that a passcode a model dropped or made up does no harm.
    if not (
        link := next(
            (link for link in links_given(turn) if (link.service, link.room) == (asked.service, asked.room)), None
        )
    ):
        raise Refusal("I only join a link that you sent me yourself. Please paste it here.")
    join_at = _in_members_zone(turn, arguments.join_at)
    with atomic():
        request = booking.request_join(
            turn.session,
            turn.member,
            link,
            join_at=join_at,
            brief=arguments.brief or "",
            template=arguments.template or "",
            language=arguments.language or "",
        )
        # Looked for afterwards, since the call may end while this waits for its lock.
        if over := _over_since(turn, request.meeting):
            transaction.set_rollback(True)
    return status.describe(over, turn.member) if over else booking.confirmation(request)


def _over_since(turn: Turn, wanted: Meeting) -> Meeting | None:
    """A repeated tool call, as after a crash or a timeout, must not send the agent back to a call it has left."""
    requests = turn.session.requests.filter(member=turn.member, created_at__gte=turn.created_at)
    meetings = Meeting.objects.filter(requests__in=requests, room=wanted.room).exclude(state__in=Meeting.OPEN)
    if wanted.state == State.SCHEDULED:
        meetings = meetings.filter(starts_at__gte=wanted.starts_at - booking.SAME_MEETING)
    return meetings.filter(starts_at__lte=max(wanted.starts_at, timezone.now()) + booking.SAME_MEETING).first()


def _open_meeting(turn: Turn, meeting_id: UUID | None) -> Meeting:
    """The call that the agent is in, or else the next one."""
    meetings = access.asked_in(turn.session).filter(state__in=Meeting.OPEN).order_by("starts_at")
    if meeting := (meetings.filter(pk=meeting_id) if meeting_id else meetings).first():
        return meeting
    raise NotFound("I'm not in a call for this conversation, and none is booked.")


def _leave(turn: Turn, arguments: WhichMeeting) -> str:
    meeting = _open_meeting(turn, arguments.meeting_id)
    controls.leave(turn.member, meeting)
    if meeting.state in Meeting.OPEN:
        return f"I've withdrawn your request. {meeting.bringer.display_name} is still bringing me."
    return "I won't join that call." if meeting.state == State.CANCELLED else status.describe(meeting, turn.member)


def _reschedule(turn: Turn, arguments: Move) -> str:
    meeting = _open_meeting(turn, arguments.meeting_id)
    if not (request := meeting.requests.filter(session=turn.session, member=turn.member, standing=True).first()):
        raise Refusal("Only the person who asked for that meeting can move it.")
    return booking.confirmation(booking.reschedule(request, join_at=_in_members_zone(turn, arguments.join_at)))


def _status(turn: Turn, arguments: Input) -> list[dict[str, Any]]:
    return [
        {"meeting_id": meeting.pk, "state": meeting.state, "status": status.describe(meeting, turn.member)}
        for meeting in access.asked_in(turn.session)[:20]
    ]


def is_private(turn: Turn) -> bool:
    """Whether only the acting member reads this conversation. Their other meetings come into no other."""
    session = turn.session
    return session.member_id == turn.member_id and trigger_kinds[session.trigger].is_private(session)


def shown_to_agent(turn: Turn) -> Q:
    return shown_to(turn.session.agent, turn.member_id)


def _readable(turn: Turn, meeting_id: UUID | None) -> Meeting:
    if turn.kind not in IN_CONVERSATION:
        if meeting_id and str(meeting_id) != turn.subject:
            raise NotFound("This turn can read only its own meeting.")
        return meeting_of(turn)
    meetings = access.readable_in(turn.session).filter(open_to(turn.session.agent))
    if meeting_id and is_private(turn):
        meetings = access.readable_meetings(turn.member).filter(shown_to_agent(turn), erased=False)
    if not (meeting := (meetings.filter(pk=meeting_id) if meeting_id else meetings).first()):
        raise NotFound("This conversation has no such transcript.")
    mark_read(turn, meeting.pk)
    return meeting


def _read(turn: Turn, arguments: WhichMeeting) -> str:
    return as_text(lines_of(_readable(turn, arguments.meeting_id))) or "Nothing has been heard."


def passages_about(meeting: Meeting, question: str) -> str:
    lines = lines_of(meeting)
    found = search([(line.speaker, line.text) for line in lines], question, max_words=1500)
    return as_text(lines[index] for index in found) or "Nothing in the transcript matches."


def _search(turn: Turn, arguments: Search) -> str:
    return passages_about(_readable(turn, arguments.meeting_id), arguments.question)


TOOLS = (
    Tool("join_meeting", "Join a Zoom, Google Meet or Teams call, now or later.", Join, _join, IN_CONVERSATION),
    Tool("leave_meeting", "Leave the call, or cancel a booked join.", WhichMeeting, _leave, IN_CONVERSATION),
    Tool("reschedule_meeting", "Move a booked join to another time.", Move, _reschedule, IN_CONVERSATION),
    Tool("meeting_status", "How this conversation's meetings stand.", Input, _status, IN_CONVERSATION, read_only=True),
    Tool("read_transcript", "Everything said in a meeting so far.", WhichMeeting, _read, ANYWHERE, read_only=True),
    Tool(
        "search_transcript",
        "The passages of a meeting that bear on a question.",
        Search,
        _search,
        ANYWHERE,
        read_only=True,
    ),
)
