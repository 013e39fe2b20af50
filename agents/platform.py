"""The platform seam: who thinks for an agent."""

from typing import Annotated, Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from pydantic import Field

from agents.briefing import Briefing, Later, Reply
from agents.models import Agent, Turn
from willow.registry import Registry
from willow.text import digest
from willow.validation import Input

# A credential, which has to fit in a header.
Key = Annotated[str, Field(pattern=r"^[!-~]+$", max_length=4000)]
# The settings that name who gets an agent's turns.
ADDRESSES = ("gateway_url", "url", "base_url", "endpoint_url", "arn", "agent_id")
NO_MODEL = "no model is set up"


class PlatformError(Exception):
    """The message is a clause for people, such as "it answered 500". It is logged, so it never quotes a body."""

    def __init__(self, why: str, *, passing: bool = False) -> None:
        super().__init__(why)
        self.passing = passing  # worth trying again

    @staticmethod
    def for_status(status: int) -> PlatformError:
        if status in (401, 403):
            return PlatformError(f"it answered {status}, so check its credentials")
        return PlatformError(f"it answered {status}", passing=status >= 500 or status in (408, 429))


class NoModel(PlatformError):
    """Nothing is set up to think, so the turn is answered by rule."""


class Destination(NamedTuple):
    """Where an agent's turns go."""

    key: str
    name: str


class Platform:
    name: str
    label: str
    # What to call it in "its ... failed".
    noun = "platform"
    # A field that holds a secret is declared with `repr=False`, and is never shown again.
    Config: ClassVar[type[Input]]
    calls_tools = True
    signs_turns = False
    # Whether turns are answered by rule while it is down.
    falls_back = False

    def warm_up(self, agent: Agent) -> None:
        """Loads whatever a first turn would wait for, and starts no turn.

        Enter an SDK by the module that `run` imports: two threads that enter it by different ones can deadlock.
        """

    def run(self, briefing: Briefing) -> Reply | Later:
        """Raises PlatformError. After a crash or a passing error it is called again for the same turn."""
        raise NotImplementedError

    def poll(self, briefing: Briefing) -> Reply | Later:
        """Looks at a run for which `Later` asked to be polled. Raises PlatformError."""
        return Later()

    def is_unguarded(self, turn: Turn) -> bool:
        """Whether this run has tools or memory of the platform's own, which are off once a transcript has been read."""
        return False

    def release(self, turn: Turn) -> None:
        """Runs in the transaction that closes a turn or starts it over."""

    def erase(self, conversation: Any) -> None:
        """Stops and deletes the platform's own copy of a `Conversation`, as far as it allows. Raises PlatformError."""

    def check(self, briefing: Briefing) -> str:
        """For "Test connection": a sentence on what works, or a PlatformError. The turn is there to be run."""
        return "It took a test turn, to reply later." if isinstance(self.run(briefing), Later) else "It answered."

    def own_tools_in_meetings(self, agent: Agent) -> str:
        """A sentence naming the platform's own tools that Willow cannot switch off, if there are any."""
        return ""

    def destination(self, agent: Agent) -> list[str]:
        """Whatever decides who gets its turns. An address is shown by its host alone."""
        return [agent.config[name] for name in ADDRESSES if agent.config.get(name)]

    def shown_config(self, agent: Agent) -> dict[str, object]:
        return {name: value for name, value in agent.config.items() if self.Config.model_fields[name].repr}


platforms: Registry[Platform] = Registry("platform")


def destination_of(agent: Agent) -> Destination:
    platform = platforms[agent.platform]
    parts = platform.destination(agent)
    shown = ", ".join(urlsplit(part).netloc.rpartition("@")[2] if "://" in part else part for part in parts)
    # Two kinds of harness at one address are one destination. Another credential may be another person's account.
    credentials = [str(agent.config[name]) for name in sorted(agent.config.keys() - platform.shown_config(agent))]
    key = digest(*parts) if "url" in agent.config else digest(platform.name, *parts, *filter(None, credentials))
    return Destination(key, f"{platform.label} ({shown[:300]})" if shown else platform.label)


def mcp_url() -> str:
    return f"{settings.BASE_URL}/mcp"


def uses_run_gateway(agent: Agent) -> bool:
    """A customer-hosted gateway takes the agent's turns, which then carry none of Willow's tools."""
    return bool(agent.config.get("gateway_url"))
