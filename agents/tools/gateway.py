"""The one way a turn calls a tool, on every platform. What a turn may do is decided here, never by a prompt."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from agents.kinds import turn_kinds
from agents.models import Turn
from willow.errors import Refusal
from willow.orgs import audit
from willow.registry import Registry
from willow.validation import Input, validate


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Input]
    # Given the turn and the checked arguments. Returns a sentence or JSON data, or raises a Refusal.
    run: Callable[[Turn, Any], object]
    # The kinds of turn that may call it.
    kinds: Collection[str]
    read_only: bool = False

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema()


@dataclass(frozen=True)
class Result:
    text: str
    is_error: bool = False


tools: Registry[Tool] = Registry("tool")


def offered(turn: Turn) -> list[Tool]:
    return [tool for tool in tools if turn.kind in tool.kinds]


def call(turn: Turn, name: str, arguments: object) -> Result:
    # Read afresh: a right can be lost while a turn runs.
    current = Turn.objects.select_related("session__agent__organization", "member")
    if not (running := current.filter(pk=turn.pk, state__in=Turn.UNDER_WAY).first()):
        return Result("That turn is over.", is_error=True)
    if why := turn_kinds[running.kind].why_refused(running):
        return Result(why, is_error=True)
    if not (tool := next((tool for tool in offered(running) if tool.name == name), None)):
        return Result("This turn has no such tool.", is_error=True)
    audit.record(running.member, "tool.called", running.subject or running.session_id, tool=name)
    try:
        result = tool.run(running, validate(tool.arguments, arguments))
    except Refusal as refusal:
        return Result(str(refusal), is_error=True)
    return Result(result if isinstance(result, str) else orjson.dumps(result, option=orjson.OPT_UTC_Z).decode())
