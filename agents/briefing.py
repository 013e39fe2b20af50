"""What a platform is given for a turn, and what it gives back."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Protocol

from django.utils import timezone
from pydantic import BaseModel

from agents.models import Agent, Message, Turn

HISTORY_MESSAGES = 50


class Material(Protocol):
    """Untrusted text that a turn works from, such as a meeting's transcript."""

    def as_data(self) -> dict[str, Any]:
        """Fields for a harness's copy of the turn."""

    def as_text(self) -> str:
        """The same for a prompt."""


@cache
def _schema(output: type[BaseModel]) -> dict[str, Any]:
    return output.model_json_schema()


@dataclass
class Briefing:
    turn: Turn
    instructions: str
    memory: bool = False
    has_history: bool = True
    max_reply_chars: int | None = None
    material: Material | None = None
    output: type[BaseModel] | None = None

    @property
    def agent(self) -> Agent:
        return self.turn.session.agent

    @property
    def output_schema(self) -> dict[str, Any] | None:
        return _schema(self.output) if self.output else None

    @property
    def seconds_left(self) -> float:
        return max(((self.turn.deadline or timezone.now()) - timezone.now()).total_seconds(), 1)

    @cached_property
    def history(self) -> list[Message]:
        """The latest of what was said before this turn, oldest first."""
        if not self.has_history:
            return []
        said = self.turn.session.messages.exclude(turn__gte=self.turn.pk).exclude(kind="status").filter(replaced=False)
        return list(said.order_by("-pk")[:HISTORY_MESSAGES])[::-1]


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    output: BaseModel | None = None


@dataclass(frozen=True)
class Later:
    """The platform has taken the turn. It replies by itself, or is polled after `poll_in` seconds."""

    poll_in: float | None = None
