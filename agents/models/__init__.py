from agents.models.agent import Access, Agent, Trigger
from agents.models.conversation import DeliveryState, Message, Notice, Reading, Role, Session, Turn, TurnState

__all__ = [
    "Access",
    "Agent",
    "DeliveryState",
    "Message",
    "Notice",
    "Reading",
    "Role",
    "Session",
    "Trigger",
    "Turn",
    "TurnState",
]
