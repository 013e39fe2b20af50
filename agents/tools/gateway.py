"""The one way a turn calls a tool, on every platform. What a turn may do is decided here, never by a prompt."""

from agents.kinds import turn_kinds
from agents.models import Turn
from agents.tools.base import MemberTool, Offer, Result, Tool, member_tools, tools
from willow.errors import Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.validation import validate

__all__ = ["MemberTool", "Offer", "Result", "Tool", "call", "call_as_member", "member_tools", "offered", "tools"]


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
    return Result.of(result)


def call_as_member(member: Member, name: str, arguments: object) -> Result:
    try:
        tool = member_tools[name]
        audit.record(member, "tool.called", member.pk, tool=name)
        return Result.of(tool.run(member, validate(tool.arguments, arguments)))
    except Refusal as refusal:
        return Result(str(refusal), is_error=True)
