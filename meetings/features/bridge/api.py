from typing import Annotated
from uuid import UUID

from ninja import Path, Router, Status
from pydantic import BaseModel, Field

from agents.sessions import MessageText
from meetings.core import access
from meetings.features.bridge import attaching, requests
from willow.api.auth import ApiRequest
from willow.validation import Input

router = Router(tags=["bridge"])


class Attach(Input):
    meeting_id: UUID | None = Field(None, description="Leave it out for the one call that you have an agent in")


class StreamOut(BaseModel):
    meeting_id: UUID
    stream_url: str = Field(description="A WebSocket, which takes the same `Authorization` header")


class Answer(Input):
    text: MessageText = Field(description="An answer, a card as JSON, or PASS")


@router.post("/bridge", response=StreamOut)
def open_stream(request: ApiRequest, body: Attach) -> StreamOut:
    """Call it before each connection: Willow listens for bridges only once it has been asked to."""
    member = request.auth
    meeting = access.find_meeting(member, body.meeting_id) if body.meeting_id else attaching.current_meeting(member)
    return StreamOut(meeting_id=meeting.pk, stream_url=attaching.stream_address(member, meeting))


@router.post("/bridge/requests/{request_id}/answer", response={204: None})
def answer_request(request: ApiRequest, request_id: Annotated[int, Path(lt=2**63)], body: Answer) -> Status[None]:
    """Only the first answer counts; a later one gets 409."""
    requests.answer(request.auth, request_id, body.text)
    return Status(204, None)
