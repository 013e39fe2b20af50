"""What a chat and a meeting's follow-up questions share."""

from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from agents.models import DeliveryState, Message, Session, Turn
from agents.sessions import MessageText
from agents.tools.approvals import wording
from agents.tools.approvals.deciding import approvals_of
from agents.tools.models import Approval
from agents.tools.policy import venues
from willow.validation import Input

LATEST = 200


class Said(Input):
    text: MessageText = Field(title="A message")


def to_decide(approval: Approval) -> dict[str, Any]:
    """The context of web/tools/decide.html."""
    venue = venues[approval.call.turn.kind]
    return {
        "approval": approval,
        "asker": wording.asker(approval),
        "arguments": wording.exact(approval.call.arguments),
        "to_the_room": venue.is_meeting and venue.is_open(approval.call.turn),
        "decisions": wording.decisions(approval),
    }


def conversation(session: Session, messages: QuerySet[Message]) -> dict[str, Any]:
    """The context of web/parts/conversation.html."""
    # Read in the order in which they follow each other: an answer that lands in between is then shown, or waited for.
    approvals = list(approvals_of(session.member).filter(call__turn__session=session, settled=False))
    thinking = session.turns.filter(state__in=Turn.OPEN, kind="message").exists()
    shown = list(messages.filter(replaced=False).exclude(delivery=DeliveryState.FAILED).order_by("-pk")[: LATEST + 1])
    return {
        "conversation": shown[:LATEST][::-1],
        "has_earlier": len(shown) > LATEST,
        "thinking": thinking or not all(each.is_open for each in approvals),
        "to_decide": [to_decide(each) for each in approvals if each.is_open],
    }
