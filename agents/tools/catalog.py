"""Which tools a turn has."""

from agents.models import Turn
from agents.tools.base import Tool, tools
from agents.tools.connections import grants
from agents.tools.models import ConnectedTool
from agents.tools.policy import venues
from willow.errors import NotFound

AnyTool = Tool | ConnectedTool


def offered(turn: Turn) -> list[AnyTool]:
    return [*_own(turn), *_connected(turn)]


def find(turn: Turn, name: str) -> AnyTool:
    for tool in [tool for tool in _own(turn) if tool.name == name] or _connected(turn, name):
        return tool
    raise NotFound("This turn has no such tool.")


def _own(turn: Turn) -> list[Tool]:
    return [tool for tool in tools if turn.kind in tool.kinds and (turn.session.agent.memory or not tool.memory)]


def _connected(turn: Turn, name: str | None = None) -> list[ConnectedTool]:
    return grants.tools_for(turn.session.agent, turn.member, name) if turn.kind in venues else []
