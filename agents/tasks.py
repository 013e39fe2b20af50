"""This package's Celery tasks."""

from agents.messages import deliver_messages, deliver_notice
from agents.platforms.erasure import erase_conversation
from agents.platforms.warming import warm_up
from agents.tools.approvals.settling import settle_approval
from agents.tools.connections.listing import list_tools
from agents.turns import run_turns

__all__ = [
    "deliver_messages",
    "deliver_notice",
    "erase_conversation",
    "list_tools",
    "run_turns",
    "settle_approval",
    "warm_up",
]
