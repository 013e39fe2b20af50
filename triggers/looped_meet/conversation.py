"""One of Meet's conversations, as a session with turns. Everything here runs off the loop."""

import re
import uuid
from dataclasses import dataclass

from django.utils.crypto import constant_time_compare

from agents.access import may_use
from agents.models import Role, Trigger, Turn, TurnState
from agents.sessions import session_for
from agents.turns import fail_turn, start_turn, wake
from meetings.core.eligibility import why_ineligible
from triggers.looped_meet.delivery import AWAITED, as_reply
from triggers.looped_meet.instance import KIND, TEXT_CHANNEL, channel_of
from triggers.looped_meet.turn import ASKS_FOR_DOCUMENT, CANCELLED, SORRY, DocumentTurn, MeetTurn, defuse
from willow.errors import Forbidden, Refusal
from willow.live.listener import BadToken
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import storable

MAX_OPEN_TURNS = 5
SPEAKER = re.compile(r"([^\[\]:\n]{1,80}): +(\S.*)", re.DOTALL)
WRITER = re.compile(r"^(.{1,80}?) \(in the meeting chat — [^()\n]{0,200}\): ", re.MULTILINE)
NOTE = re.compile(r"^\[.*?\] ")
NOBODY = "Someone in Looped Meet"


@dataclass(frozen=True)
class Result:
    status: str
    reply: str

    @classmethod
    def of_document(cls, text: str) -> Result:
        """Whole and unaltered, or not at all."""
        return cls("ok", text) if text and defuse(text) == text else cls("error_provider", SORRY)


class Conversation:
    def __init__(self, trigger_id: uuid.UUID, token: str, name: str) -> None:
        self.trigger_id, self.token, self.name = trigger_id, token, name or str(uuid.uuid4())
        self.agent = self.trigger().agent
        self.is_call = not self.name.startswith(TEXT_CHANNEL)
        if len(self.name) > 200 or not self.name.isprintable():
            raise Refusal("conversation_id must be at most 200 printable characters.")

    def trigger(self) -> Trigger:
        """As it is now, if the socket may still act on it."""
        found = Trigger.objects.select_related("agent__organization", "added_by").filter(pk=self.trigger_id, kind=KIND)
        if not (trigger := found.first()) or not constant_time_compare(self.token, trigger.settings["socket_token"]):
            raise BadToken("That token is not valid.")
        if not may_use(trigger.added_by, trigger.agent) or why_ineligible(trigger.agent):
            raise Forbidden("This agent is no longer available here.")
        return trigger

    def begin(self, text: str) -> Turn | None:
        """None when too many are waiting."""
        text, trigger = storable(text).strip(), self.trigger()
        speaker, said = _who_said(text)
        with atomic():
            place = {"conversation": self.name}
            session = session_for(trigger.agent, trigger.added_by, KIND, f"{KIND}:{self.name}", place)
            if session.turns.filter(state__in=Turn.OPEN).count() >= MAX_OPEN_TURNS:
                return None
            # A subject marks the turn as one that holds a room's words, for remote platforms and for approvals.
            # Meet never says that a call is over, so each question has its own, and no approval outlasts it.
            subject, data = str(uuid.uuid4()), {AWAITED: True}
            kind = DocumentTurn if self.is_call and ASKS_FOR_DOCUMENT in text else MeetTurn
            return start_turn(session, kind.name, trigger.added_by, said, stranger=speaker, subject=subject, data=data)


def _who_said(text: str) -> tuple[str, str]:
    """Where Meet has put notes or a record of the call first, the text stays whole, to show whose each line is."""
    if written := WRITER.search(text):
        return written[1], text if written.start() else text[written.end() :]
    if text.startswith("[") and ASKS_FOR_DOCUMENT not in text:
        spoken = SPEAKER.fullmatch(NOTE.sub("", text.rpartition("\n")[2]))
        return spoken[1] if spoken else NOBODY, text
    return (spoken[1], spoken[2]) if (spoken := SPEAKER.fullmatch(text)) else (NOBODY, text)


def result_of(turn: Turn) -> Result | None:
    """None while the turn goes on."""
    state, error = Turn.objects.filter(pk=turn.pk).values_list("state", "error").first() or (
        TurnState.FAILED,
        CANCELLED,
    )
    if state in Turn.OPEN:
        return None
    said = turn.messages.filter(role=Role.AGENT).order_by("pk").values_list("text", flat=True)
    status = "ok" if state == TurnState.DONE else "aborted" if error == CANCELLED else "error_provider"
    if status == "ok" and turn.kind == DocumentTurn.name:
        return Result.of_document("\n\n".join(said))
    return Result(status, as_reply("\n\n".join(said)))


def cancel(turn: Turn) -> None:
    with atomic():
        fail_turn(turn, CANCELLED)
        wake(turn)


def abandon(turn: Turn) -> None:
    """The socket has gone. In a call that is how Meet cancels; a channel can still be given the answer."""
    if channel_of(turn.session):
        rows.update(turn, {"state": Turn.OPEN}, data={})
    else:
        cancel(turn)
