"""Asking during a call without the room knowing, and having the agent respond to what was just said."""

from collections.abc import Callable

from agents.models import Session, Turn
from agents.sessions import hear
from agents.turns import start_turn
from meetings.core import access, controls, lifecycle
from meetings.core.room_session import chat_session
from meetings.models import Meeting, Orders, Stage, State
from meetings.transcript.catching_up import JUST_SAID
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic

# Gives the member's own conversation about the meeting, in the place where they ask.
type Place = Callable[[], Session]


def ask(member: Member, meeting: Meeting, place: Place, question: str) -> Session:
    with atomic():
        session = place()
        controls.discuss_in(member, meeting, session)
        turn = hear(session, member, question)
        rows.update(turn, data={**turn.data, "asked_about": str(meeting.pk)})
    return session


def erase_questions(meeting: Meeting, **_: object) -> None:
    """They may quote the meeting."""
    Turn.objects.filter(session__in=meeting.requests.values("session_id"), data__asked_about=str(meeting.pk)).delete()


def answer_now(member: Member, meeting: Meeting, place: Place | None) -> Session | None:
    """With no `place`, in the meeting's chat.

    The turn reads the words from the transcript. Quoted in the member's message, a link in them could be joined.
    """
    with atomic():
        meeting = lifecycle.lock(meeting.pk)
        access.require_bringer(member, meeting)
        bot = meeting.bots.filter(orders=Orders.ATTEND, stage=Stage.RECORDING).first()
        if meeting.state != State.LIVE or not bot:
            raise Conflict(f"{meeting.agent.name} is not in the call.")
        if meeting.paused_until:
            raise Conflict(f"Recording is paused, so {meeting.agent.name} has not heard what was just said.")
        if not meeting.lines.exists():
            raise Conflict("Nothing has been said yet.")
        if meeting.muted and not place:
            raise Conflict(f"{meeting.agent.name} is muted. Unmute it, or ask for a private answer.")
        session = place() if place else chat_session(bot)
        if session.turns.filter(text=JUST_SAID, state__in=Turn.OPEN).exists():
            raise Conflict("It is answering already.")
        if place:
            return ask(member, meeting, lambda: session, JUST_SAID)
        start_turn(session, "meeting_chat", member, JUST_SAID, subject=str(meeting.pk))
    return None
