"""A call with no call behind it. Its speech and chat take the same path as a provider's events."""

import uuid
from importlib import resources

from django.utils import timezone

from agents.models import Session
from meetings.bots import events
from meetings.core.booking import request_join
from meetings.models import Bot, Meeting, Orders, Stage, State
from meetings.providers.base import BotEvent, Chat, Movement, Speech, Status
from meetings.providers.endings import Ending
from meetings.text.links import Link
from meetings.text.services import Service
from meetings.transcript.files import WORDS_A_SECOND, Cue, read_transcript
from willow.errors import Conflict
from willow.orgs.models import Member

PROVIDER = "rehearsal"


def sample(agent_name: str) -> list[Cue]:
    """An invented meeting, whose chat mentions this agent."""
    script = resources.files("meetings.rehearsal").joinpath("sample.txt").read_text(encoding="utf-8")
    return read_transcript(script.replace("@Agent", f"@{agent_name}").encode())


class Rehearsal:
    def __init__(self, meeting: Meeting) -> None:
        self.meeting = meeting
        self._entered: set[str] = set()
        self._bot: Bot | None = None

    @classmethod
    def begin(cls, session: Session, member: Member, *, brief: str = "") -> Rehearsal:
        """The bot is ordered by a worker, as any is. It is in once the meeting is live."""
        link = Link(Service.ZOOM, "", uuid.uuid4().hex)
        return cls(request_join(session, member, link, brief=brief, title="Rehearsal", provider=PROVIDER).meeting)

    def play(self, cue: Cue) -> None:
        if cue.is_chat:
            self.write(cue.speaker[: -len(" (chat)")], cue.text)
        else:
            self.enter(cue.speaker)
            self._emit(Speech(cue.speaker, cue.text, cue.start, cue.finish))

    def speak(self, speaker: str, text: str) -> None:
        start = self.elapsed()
        self.play(Cue(speaker, text, start + 0.5, start + 0.5 + len(text.split()) / WORDS_A_SECOND))

    def write(self, sender: str, text: str) -> None:
        self.enter(sender)
        self._emit(Chat(sender, sender, text, timezone.now()))

    def enter(self, name: str) -> None:
        if name not in self._entered and not self.meeting.presence.filter(participant=name[:100]).exists():
            self._emit(Movement(name[:100], name, True, timezone.now()))
        self._entered.add(name)

    def elapsed(self) -> float:
        """A rehearsal's clock runs only while someone speaks."""
        return self.meeting.lines.order_by("-finish").values_list("finish", flat=True).first() or 0

    def end(self) -> None:
        self._emit(Status(Stage.ENDED, timezone.now(), Ending.FINISHED))

    def _emit(self, what: Speech | Chat | Movement | Status) -> None:
        bot = self._bot or self._look_up_bot()
        self._bot = bot if isinstance(what, Speech) else None  # speech alone cannot pause or end the call
        if not bot or bot.meeting.state != State.LIVE:
            raise Conflict("The agent is not in the rehearsal.")
        if not bot.meeting.paused_until or isinstance(what, Status):  # a paused bot hears and reads nothing
            events.receive(BotEvent(bot.pk, bot.remote_id, what))

    def _look_up_bot(self) -> Bot | None:
        bots = Bot.objects.select_related("meeting")
        return bots.filter(meeting=self.meeting, orders=Orders.ATTEND, meeting__provider=PROVIDER).first()
