"""What a platform is given for a turn, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Protocol

from django.db.models import Q
from django.utils import timezone
from pydantic import BaseModel

from agents.buttons import Button
from agents.models import Agent, Message, Turn

HISTORY_MESSAGES = 50
# How often a `Listener` that does not know yet is asked again.
LOOK_SECONDS = 0.02


class Context(Protocol):
    """Untrusted text that a turn works from, such as a meeting's transcript."""

    def as_data(self) -> dict[str, Any]:
        """Fields for a harness's copy of the turn."""

    def as_text(self) -> str:
        """The same for a prompt."""


class Listener(Protocol):
    """Takes an answer while it is being written, on a platform that can give it so."""

    def hear(self, so_far: str) -> bool:
        """Takes all that there is by now, in place of what it had before. False once it needs no more."""

    def is_wanted(self) -> bool | None:
        """None while the question may yet be withdrawn. No tool is called until it is True."""


@cache
def _schema(output: type[BaseModel]) -> dict[str, Any]:
    return output.model_json_schema()


@dataclass
class Briefing:
    turn: Turn
    # What turns about the same context share, and what this one alone is to do. A vendor can cache the first.
    setting: str
    task: str = ""
    memory: bool = False
    has_history: bool = True
    max_reply_chars: int | None = None
    context: Context | None = None
    output: type[BaseModel] | None = None
    # The outputs of all those turns. A vendor's cache holds only while it is offered the same ones.
    outputs: tuple[type[BaseModel], ...] = ()
    listener: Listener | None = None

    @property
    def instructions(self) -> str:
        return "\n\n".join(filter(None, [self.setting, self.task]))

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
        said = Message.objects.filter(session_id=self.turn.session_id, replaced=False).exclude(kind="status")
        before = said.filter(Q(turn=None) | Q(turn_id__lt=self.turn.pk))
        return list(before.order_by("-pk")[:HISTORY_MESSAGES])[::-1]


@dataclass(frozen=True)
class Reply:
    text: str | None = None
    output: BaseModel | None = None
    buttons: Sequence[Button] = ()


@dataclass(frozen=True)
class Later:
    """The platform has taken the turn. It replies by itself, or is polled after `poll_in` seconds."""

    poll_in: float | None = None
