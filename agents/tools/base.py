"""The tool seam: what an app gives an agent's turns, or a member's own assistant, to call."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import orjson

from agents.models import Turn
from willow.orgs.models import Member
from willow.registry import Registry
from willow.validation import Input


class Offer(Protocol):
    """A tool as a model sees it."""

    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def schema(self) -> dict[str, Any]: ...
    @property
    def read_only(self) -> bool: ...


@cache
def _schema_of(arguments: type[Input]) -> dict[str, Any]:
    return arguments.model_json_schema()


@dataclass(frozen=True)
class Tool:
    """One of Willow's own tools."""

    name: str
    description: str
    arguments: type[Input]
    # Given the turn and the checked arguments. Returns a sentence or JSON data, or raises a Refusal.
    run: Callable[[Turn, Any], object]
    # The kinds of turn that may call it.
    kinds: Collection[str]
    read_only: bool = False
    # One of the agent's memory tools, which it has only while its memory is on.
    memory: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        return _schema_of(self.arguments)


@dataclass(frozen=True)
class MemberTool:
    """Reads something for a member who calls /mcp with their own API key. No turn is offered it."""

    name: str
    description: str
    arguments: type[Input]
    # As `Tool.run`, but given the member, whose access it checks itself.
    run: Callable[[Member, Any], object]
    read_only = True

    @property
    def schema(self) -> dict[str, Any]:
        return _schema_of(self.arguments)


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False
    # The call waits for approval, so the turn is over and whatever more the model says is dropped.
    ended_turn: bool = False

    @classmethod
    def of(cls, value: object) -> Result:
        return cls(value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_UTC_Z).decode())


tools: Registry[Tool] = Registry("tool")
member_tools: Registry[MemberTool] = Registry("tool")
