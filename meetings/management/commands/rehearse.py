import time
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.actions import NewAgent, create_agent
from agents.models import Turn
from agents.sessions import own_session
from agents.triggers import put_trigger
from meetings import rehearsal
from meetings.eligibility import TRIGGER
from meetings.models import Meeting
from meetings.transcript.files import MAX_BYTES, Cue, read_transcript
from willow.errors import Conflict
from willow.management.base import WillowCommand
from willow.orgs.actions import NewOrganization, create_organization
from willow.outbox.scheduler import drain
from willow.scratch import scratch_database

AGENT_NAME = "Willow"


class Command(WillowCommand):
    help = "Plays a transcript through the real meeting path, on a throwaway database. Prints the chat and the summary."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help='WebVTT, SubRip or "Name: text"; a sample unless given')
        parser.add_argument(
            "--ask", action="append", default=[], metavar="QUESTION", help="asked in the chat at the end"
        )

    def handle(self, *args: Any, file: Path | None, ask: list[str], **options: Any) -> None:
        cues = _read(file) if file else rehearsal.sample(AGENT_NAME)
        cues += [Cue("You (chat)", f"@{AGENT_NAME} {question}") for question in ask]
        with scratch_database():
            meeting = _play(cues)
            self.stdout.write("Chat\n====")
            for sender, text in meeting.chat.order_by("pk").values_list("sender", "text"):
                self.stdout.write(_printable(f"{sender}: " + text.replace("\n", "\n    ")))
            self.stdout.write(_printable(f"\nSummary\n=======\n{meeting.summary or meeting.reason}"))


def _read(file: Path) -> list[Cue]:
    try:
        with file.open("rb") as stream:
            return read_transcript(stream.read(MAX_BYTES + 1))
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None


def _play(cues: list[Cue]) -> Meeting:
    member = create_organization(NewOrganization(name="Rehearsal", admin="you@rehearsal.example"))
    member.name = "you"
    member.save()
    agent = create_agent(member, NewAgent(name=AGENT_NAME, platform="willow"))
    put_trigger(member, agent, TRIGGER, {})
    call = rehearsal.Rehearsal.begin(own_session(agent, member, "api", None), member)
    drain()
    try:
        for cue in cues:
            call.play(cue)
            if cue.is_chat:
                _settle()
        call.end()
    except Conflict:
        pass  # the room told it to leave
    _settle()
    call.meeting.refresh_from_db()
    return call.meeting


def _settle() -> None:
    drain()
    while Turn.objects.filter(state__in=Turn.OPEN).exists():  # a model that is down is tried again
        time.sleep(0.2)
        drain()


def _printable(text: str) -> str:
    """A transcript must not be able to send the terminal its control codes."""
    return "".join(character for character in text if character >= " " or character == "\n").replace("\x9b", "")
