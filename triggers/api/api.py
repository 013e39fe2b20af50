from uuid import UUID

from ninja import Router, Status
from pydantic import BaseModel, Field

from agents.access import find_agent
from agents.sessions import MessageText, hear, own_session
from willow.api.auth import ApiRequest
from willow.outbox.transactions import atomic
from willow.validation import Input

router = Router(tags=["conversations"])


class NewMessage(Input):
    text: MessageText
    session_id: UUID | None = Field(None, description="Leave it out to begin a conversation")


class Accepted(BaseModel):
    session_id: UUID
    session_key: str


@router.post("/agents/{slug}/messages", response={202: Accepted})
def send_message(request: ApiRequest, slug: str, body: NewMessage) -> Status[Accepted]:
    """The answer arrives in the session's messages."""
    agent = find_agent(request.auth, slug)
    with atomic():
        session = own_session(agent, request.auth, "api", body.session_id)
        hear(session, request.auth, body.text)
    return Status(202, Accepted(session_id=session.pk, session_key=session.key))
