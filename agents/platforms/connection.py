"""The "Test connection" button: tries an agent's saved settings, and says what happened."""

import uuid
from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from agents.access import require_manage
from agents.briefing import Briefing, Reply
from agents.kinds import TurnKind
from agents.models import Agent, Turn, TurnState
from agents.platform import NoModel, PlatformError, platforms
from willow.errors import Refusal
from willow.orgs import audit
from willow.orgs.models import Member


@dataclass(frozen=True)
class Verdict:
    ok: bool
    detail: str


class ConnectionTest(TurnKind):
    """A turn with a working token and no tools. Its answer goes nowhere."""

    name = "connection_test"
    time_limit = timedelta(seconds=30)

    def brief(self, turn: Turn) -> Briefing:
        return Briefing(turn, "This is a test of the connection.", has_history=False)

    def finish(self, turn: Turn, reply: Reply) -> None:
        pass


def test_connection(actor: Member, agent: Agent) -> Verdict:
    require_manage(actor, agent)
    audit.record(actor, "agent.tested", agent.pk)
    kind, platform = ConnectionTest(), platforms[agent.platform]
    session = agent.sessions.create(member=actor, trigger="api", key=f"test:{uuid.uuid4()}")
    try:
        turn = session.turns.create(
            kind=kind.name,
            member=actor,
            text="Reply with the word ok.",
            author_name=actor.display_name,
            author_verified=True,
            state=TurnState.RUNNING,
            deadline=timezone.now() + kind.time_limit,
        )
        return Verdict(True, platform.check(kind.brief(turn)))
    except NoModel:
        return Verdict(False, "No model is set up, so it answers by quoting the transcript.")
    except (PlatformError, Refusal) as error:
        return Verdict(False, f"Its {platform.noun} failed: {str(error).rstrip('.')}.")
    finally:
        session.delete()
