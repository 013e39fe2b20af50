"""The turn seam: what a kind of turn knows, what it says with no model, and what follows it."""

from datetime import timedelta

from django.utils import timezone
from pydantic import BaseModel

from agents.access import may_use
from agents.briefing import Briefing, Reply
from agents.messages import Details, post
from agents.models import Role, Turn
from willow.registry import Registry


class TurnKind:
    """An ordinary message from a member. Other kinds change what they need to."""

    name = "message"
    queue = "turns"
    # Whether the turn's text is something a person said, to be shown in the session.
    spoken = True
    time_limit = timedelta(minutes=10)
    # How long a platform that is down is tried again.
    retry_for = timedelta(seconds=5)
    # Whether to answer without a model when any platform fails, not only Willow's own.
    must_answer = False
    # Whether it is the last turn about its subject, so that a remote platform need keep none of that.
    last_word = False
    # The structure wanted, from a platform that can produce one.
    output: type[BaseModel] | None = None

    def why_refused(self, turn: Turn) -> str | None:
        """Checked when the turn starts and at each of its tool calls."""
        agent = turn.session.agent
        return None if may_use(turn.member, agent) else f"{turn.member.display_name} may no longer use {agent.name}."

    def begin(self, turn: Turn) -> None:
        """Runs in the transaction that queues the turn."""

    def brief(self, turn: Turn) -> Briefing:
        agent, member = turn.session.agent, turn.member
        now = timezone.localtime(turn.created_at, member.zone)
        setting = self.instructions(turn, f"You are talking with {member.display_name}.")
        task = f"(For {member.display_name} it is now {now:%A} {now:%Y-%m-%dT%H:%M%z}.)"
        return Briefing(turn, setting, task, memory=agent.memory)

    def instructions(self, turn: Turn, setting: str) -> str:
        agent = turn.session.agent
        return "\n\n".join(part for part in (agent.instructions, f"Your name is {agent.name}. {setting}") if part)

    def without_model(self, briefing: Briefing, why: str) -> Reply:
        """`why` is a clause such as "no model is set up"."""
        return Reply(f"I can't answer that, because {why}.")

    def lock(self, turn: Turn) -> None:
        """Runs just before the turn is closed. An erasure locks its subject and then the turn, so this must too."""

    def prepare(self, turn: Turn, reply: Reply) -> Reply:
        """Slow work on a reply, before the transaction that closes the turn. On SQLite that stops every writer."""
        return reply

    def finish(self, turn: Turn, reply: Reply) -> None:
        """Runs in the transaction that closes the turn."""
        if reply.text:
            read = turn.readings.values_list("subject", flat=True).first() or ""
            details = Details(subject=read, confidential=bool(read), buttons=reply.buttons)
            post(turn.session, turn.member, reply.text, role=Role.AGENT, turn=turn, **details)

    def fail(self, turn: Turn, why: str) -> None:
        post(turn.session, turn.member, f"{turn.session.agent.name} could not answer. {why}", turn=turn)


turn_kinds: Registry[TurnKind] = Registry("kind of turn")
