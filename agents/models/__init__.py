from agents.models.agent import Access, Agent, Trigger
from agents.models.conversation import Delivery, Message, Notice, Reading, Role, Session, Turn, TurnState

__all__ = [
    "Access",
    "Agent",
    "Delivery",
    "Message",
    "Notice",
    "Reading",
    "Role",
    "Session",
    "Trigger",
    "Turn",
    "TurnState",
]
