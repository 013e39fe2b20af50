import time
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from agents.actions import NewAgent, create_agent
from agents.models import Turn
from agents.sessions import own_session
from agents.triggers import put_trigger
from meetings.core.eligibility import TRIGGER
from meetings.models import Meeting, State
from meetings.rehearsal import calls, client
from meetings.rehearsal.api import show
from meetings.transcript.files import Cue, content_of, read_transcript
from willow.command import WillowCommand
from willow.errors import Conflict
from willow.orgs.actions import NewOrganization, create_organization
from willow.outbox.scheduler import drain
from willow.server.scratch import scratch_database

AGENT_NAME = "Willow"


class Command(WillowCommand):
    help = "Plays a transcript through the real meeting path, on a throwaway database. Prints the chat and the summary."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="any that `willow import` reads; a sample unless given")
        parser.add_argument(
            "--ask", action="append", default=[], metavar="QUESTION", help="asked in the chat at the end"
        )
        parser.add_argument(
            "--agent",
            metavar="SLUG",
            help="play it to this agent of the server at WILLOW_BASE_URL, as WILLOW_API_KEY; fails if any turn does",
        )

    def handle(self, *args: Any, file: Path | None, ask: list[str], agent: str | None, **options: Any) -> None:
        name = client.agent_name(agent) if agent else AGENT_NAME
        cues = read_transcript(content_of(file)) if file else calls.sample(name)
        cues += [Cue("You (chat)", f"@{name} {question}") for question in ask]
        if agent:
            played = client.play(agent, cues)
        else:
            with scratch_database():
                played = show(_play(cues).pk)
        self.stdout.write("Chat\n====")
        for line in played.chat:
            self.stdout.write(f"{line.sender}: " + line.text.replace("\n", "\n    "))
        self.stdout.write(f"\nSummary\n=======\n{played.summary or played.reason}")
        if agent and (played.failures or played.state == State.FAILED):
            raise CommandError("\n".join(["The rehearsal failed.", *played.failures]))


def _play(cues: list[Cue]) -> Meeting:
    member = create_organization(NewOrganization(name="Rehearsal", admin="you@rehearsal.example"))
    member.name = "you"
    member.save()
    agent = create_agent(member, NewAgent(name=AGENT_NAME, platform="willow"))
    put_trigger(member, agent, TRIGGER, {})
    call = calls.Rehearsal.begin(own_session(agent, member, "api", None), member)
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
    return call.meeting


def _settle() -> None:
    drain()
    while Turn.objects.filter(state__in=Turn.OPEN).exists():  # a model that is down is tried again
        time.sleep(0.2)
        drain()
