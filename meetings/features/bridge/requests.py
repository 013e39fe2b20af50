"""Turns that a bridge may answer. Each is an ordinary queued turn, held back until it is answered, passed or lapses."""

from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.briefing import Reply
from agents.models import Turn, TurnState
from agents.turns import finish_turn, mark_read, wake
from meetings.core import lifecycle
from meetings.features.bridge.attaching import is_attached, require_attach
from meetings.features.bridge.models import BridgeRequest
from meetings.features.watching.news import announce
from meetings.models import Meeting, State
from meetings.text.cards import is_pass, read_card
from meetings.text.links import find_link
from meetings.text.wishes import read_wish
from willow.errors import Conflict, NotFound
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic

LAPSE = timedelta(seconds=180)
QUESTION = "message"


def offer(turn: Turn, meeting: Meeting) -> None:
    """Call it in the transaction that queues the turn."""
    request = BridgeRequest.objects.create(meeting=meeting, turn=turn, lapses_at=timezone.now() + LAPSE)
    rows.update(turn, retry_at=request.lapses_at)
    mark_read(turn, meeting.pk)
    announce(meeting.pk)


def _followed_calls(session_id: UUID, member_id: UUID) -> QuerySet[Meeting]:
    calls = Meeting.objects.filter(requests__session=session_id, bringer=member_id, state=State.LIVE, followed=True)
    return calls.defer("url").order_by("-starts_at")


def on_turn_queued(turn: Turn, **_: object) -> None:
    if turn.kind != QUESTION or not (meeting := _followed_calls(turn.session_id, turn.member_id).first()):
        return
    if is_attached(meeting) and not turn.data and not _is_about_attending(turn.text):
        offer(turn, meeting)
    else:
        # A session's turns run in order, and "leave" must not wait three minutes behind a question.
        _hand_back(BridgeRequest.objects.filter(turn__session=turn.session_id))


def _is_about_attending(text: str) -> bool:
    """Only the agent has the tools for joining and leaving."""
    return bool(find_link(text) or set(read_wish(text, timezone.now()).verbs) - {"search", "move"})


def answer(member: Member, request_id: int, text: str) -> None:
    mine = BridgeRequest.objects.filter(pk=request_id, meeting__bringer=member, turn__member=member)
    with atomic():
        if not (request := mine.select_related("turn__member", "turn__session__agent__organization").first()):
            raise NotFound("There is no such request.")
        turn = request.turn
        require_attach(member, lifecycle.lock(request.meeting_id))
        if request.lapses_at <= timezone.now():
            raise Conflict(f"That request lapsed after {LAPSE.seconds} seconds.")
        if not mine.filter(open=True).update(open=False):
            raise Conflict("That request has been answered or withdrawn.")
        if turn.kind != QUESTION:
            read_card(text)  # a refusal leaves the request open, for a better try
        if turn.kind == QUESTION and is_pass(text):
            _release(turn)
        elif finish_turn(turn, Reply(text)):
            wake(turn)
        else:
            raise Conflict("That request has been answered or withdrawn.")


def _release(turn: Turn) -> None:
    """The agent's own platform takes the turn."""
    if rows.update(turn, {"state": (TurnState.QUEUED,)}, retry_at=None):
        wake(turn)


def _hand_back(requests: QuerySet[BridgeRequest]) -> None:
    for request in requests.filter(open=True, lapses_at__gt=timezone.now()).select_related("turn"):
        if rows.update(request, {"open": (True,)}, open=False):
            _release(request.turn)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.followed:
        if meeting.state != State.LIVE:
            _hand_back(meeting.bridge_requests.all())
        announce(meeting.pk)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.bridge_requests.all().delete()
