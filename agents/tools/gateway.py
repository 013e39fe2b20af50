"""The one way a turn calls a tool, on every platform. What a turn may do is decided here, never by a prompt."""

from agents.kinds import turn_kinds
from agents.models import Turn
from agents.platform import platforms
from agents.tools import calls, catalog, policy
from agents.tools.approvals.asking import ask
from agents.tools.base import MemberTool, Offer, Result, Tool, member_tools, tools
from agents.tools.catalog import offered
from agents.tools.connections import credentials
from agents.tools.models import ConnectedTool
from agents.turns import start_over
from willow.errors import Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.validation import validate

__all__ = ["MemberTool", "Offer", "Result", "Tool", "call", "call_as_member", "member_tools", "offered", "tools"]

WITHHELD = "Meetings cannot be read here, so Willow is asking this again where they can. This turn is over: stop here."


def call(turn: Turn, name: str, arguments: object) -> Result:
    # Read afresh: a right can be lost while a turn runs.
    current = Turn.objects.select_related("session__agent__organization", "member")
    if not (running := current.filter(public_id=turn.public_id, state__in=Turn.UNDER_WAY).first()):
        return Result(calls.TURN_OVER, is_error=True)
    tool = None
    try:
        if why := turn_kinds[running.kind].why_refused(running):
            raise Refusal(why)
        tool = catalog.find(running, name)
        return _call(running, tool, arguments)
    except Refusal as refusal:
        # A name that is no tool's is the model's own text, which the audit log does not keep.
        calls.record(running, "tool.refused", tool.name if tool else None)
        return Result(str(refusal), is_error=True)


def _call(turn: Turn, tool: catalog.AnyTool, given: object) -> Result:
    arguments = calls.checked(tool, given)
    connected = isinstance(tool, ConnectedTool)
    if (connected or "earlier_turns" in turn.data) and (earlier := calls.made_before(turn, tool, arguments)):
        return calls.outcome(earlier)
    if reason := policy.why_ask(turn, tool):
        if isinstance(tool, ConnectedTool):
            credentials.require_signed_in(turn, tool.connection)
            if held := policy.venues[turn.kind].hold(turn, tool, arguments):
                return held
        return ask(turn, tool, arguments, reason)
    if connected and not tool.read_only:
        return calls.run_once(turn, tool, arguments)
    result = calls.run(turn, tool, arguments)
    # Whichever tool read it, a transcript never reaches a run whose own tools the gateway cannot watch.
    if platforms[turn.session.agent.platform].is_unguarded(turn) and turn.readings.exists():
        start_over(turn)
        return Result(WITHHELD, is_error=True, ended_turn=True)
    return result


def call_as_member(member: Member, name: str, arguments: object) -> Result:
    try:
        tool = member_tools[name]
        audit.record(member, "tool.called", member.pk, tool=name)
        return Result.of(tool.run(member, validate(tool.arguments, arguments)))
    except Refusal as refusal:
        return Result(str(refusal), is_error=True)
