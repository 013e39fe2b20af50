"""What a chat and a meeting's follow-up questions share."""

from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from agents.models import DeliveryState, Message, Session, Turn
from agents.sessions import MessageText
from willow.validation import Input

LATEST = 200


class Said(Input):
    text: MessageText = Field(title="A message")


def conversation(session: Session, messages: QuerySet[Message]) -> dict[str, Any]:
    """The context of web/parts/conversation.html."""
    # Read first: an answer that lands in between is then shown, or waited for.
    thinking = session.turns.filter(state__in=Turn.OPEN, kind="message").exists()
    shown = list(messages.filter(replaced=False).exclude(delivery=DeliveryState.FAILED).order_by("-pk")[: LATEST + 1])
    return {"conversation": shown[:LATEST][::-1], "thinking": thinking, "has_earlier": len(shown) > LATEST}
