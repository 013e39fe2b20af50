"""The platform seam: who thinks for an agent."""

from typing import ClassVar

from agents.briefing import Briefing, Later, Reply
from agents.models import Agent
from willow.registry import Registry
from willow.validation import Input


class PlatformError(Exception):
    """The message is a clause for people, such as "it answered 500". It is logged, so it never quotes a body."""

    def __init__(self, why: str, *, passing: bool = False) -> None:
        super().__init__(why)
        self.passing = passing  # worth trying again


class NoModel(PlatformError):
    """Nothing is set up to think, so the turn is answered by rule."""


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

    def run(self, briefing: Briefing) -> Reply | Later:
        """Raises PlatformError. After a crash or a passing error it is called again for the same turn."""
        raise NotImplementedError

    def shown_config(self, agent: Agent) -> dict[str, object]:
        return {name: value for name, value in agent.config.items() if self.Config.model_fields[name].repr}


platforms: Registry[Platform] = Registry("platform")


def uses_run_gateway(agent: Agent) -> bool:
    """A customer-hosted gateway takes the agent's turns, which then carry none of Willow's tools."""
    return bool(agent.config.get("gateway_url"))
