from uuid import UUID

from ninja import Router

from meetings.core import access
from meetings.features.spoken_questions import switch
from willow.api.auth import ApiRequest
from willow.validation import Input

router = Router(tags=["meetings"])


class AskAloud(Input):
    on: bool


@router.get("/meetings/{meeting_id}/ask-aloud", response=AskAloud)
def get_ask_aloud(request: ApiRequest, meeting_id: UUID) -> AskAloud:
    return AskAloud(on=switch.is_on(access.find_meeting(request.auth, meeting_id)))


@router.put("/meetings/{meeting_id}/ask-aloud", response=AskAloud)
def set_ask_aloud(request: ApiRequest, meeting_id: UUID, body: AskAloud) -> AskAloud:
    """Whether spoken questions are answered in this meeting's chat, whatever the Meetings trigger says."""
    switch.turn(request.auth, access.find_meeting(request.auth, meeting_id), body.on)
    return body
