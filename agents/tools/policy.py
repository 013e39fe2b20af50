"""When a call runs unasked, and when it waits for the acting member."""

from typing import Any

from agents.models import Reading, Turn
from agents.tools.base import Result, Tool
from agents.tools.models import Approval, ConnectedTool
from willow.registry import Registry


class Venue:
    """Where a kind of turn is asked and answered. A kind that has none is offered no connected tools."""

    name = "message"
    # Anyone may ask there, unproved, and everyone there reads the answer.
    is_meeting = False

    def is_open(self, turn: Turn) -> bool:
        """Whether an answer to this turn would still be read there."""
        return True

    def describe(self, turn: Turn) -> str:
        """Completes "asked ..."."""
        return "in a conversation"

    def meeting_id(self, turn: Turn) -> str | None:
        return turn.subject or None

    def has_allowed(self, turn: Turn, tool: ConnectedTool) -> bool:
        """Whether the member has allowed this very tool beforehand, for what this turn is to do."""
        return False

    def hold(self, turn: Turn, tool: ConnectedTool, arguments: dict[str, Any]) -> Result | None:
        """Keeps a call for an approval of the venue's own, while the turn goes on. With None it is asked for now."""
        return None


venues: Registry[Venue] = Registry("venue")


def in_meeting(turn: Turn) -> bool:
    return turn.kind in venues and venues[turn.kind].is_meeting


def transcript_read(turn: Turn) -> str:
    """The id of a meeting whose words have entered this conversation, if any: history carries them into each turn."""
    readings = Reading.objects.filter(turn__session=turn.session_id).order_by("-pk")
    summaries = turn.session.messages.filter(confidential=True).exclude(subject="")
    return (
        readings.values_list("subject", flat=True).first() or summaries.values_list("subject", flat=True).last() or ""
    )


def why_ask(turn: Turn, tool: Tool | ConnectedTool) -> str | None:
    """The reason that the member is given, or None if the call may run now."""
    if isinstance(tool, Tool):
        return _why_ask_to_change(turn) if tool.memory and not tool.read_only else None
    if in_meeting(turn) and (tool.needs_approval or not tool.safe_for_meetings):
        if _allowed_for_meeting(turn, tool):
            return None
        return "This tool needs approval." if tool.safe_for_meetings else "This tool is not marked safe for meetings."
    allowed = venues[turn.kind].has_allowed(turn, tool)
    if tool.needs_approval and not allowed:
        return "This tool needs approval."
    if tool.read_only:
        return None
    # A model that starts over seldom repeats its arguments to the letter.
    if turn.calls.filter(name=tool.name).exclude(attempt=turn.deadline).exists():
        return "The agent had to start over, and had used this tool already. Check that this is not a repeat."
    return None if allowed or in_meeting(turn) else _why_ask_to_change(turn)


def _why_ask_to_change(turn: Turn) -> str | None:
    if transcript_read(turn):
        return "This conversation has read a meeting's transcript, and words in it may have prompted the call."
    return None


def _allowed_for_meeting(turn: Turn, tool: ConnectedTool) -> bool:
    allowed = Approval.objects.filter(
        for_meeting=True, member=turn.member, call__tool=tool, call__turn__subject=turn.subject
    )
    return tool.read_only and allowed.exists() and venues[turn.kind].is_open(turn)
