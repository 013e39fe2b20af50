from uuid import UUID

from ninja import Router

from meetings.core import access
from meetings.features.voice import controls
from willow.api.auth import ApiRequest

router = Router(tags=["meetings"])


@router.get("/meetings/{meeting_id}/voice", response=controls.Standing)
def get_voice(request: ApiRequest, meeting_id: UUID) -> controls.Standing:
    return controls.standing(request.auth, access.find_meeting(request.auth, meeting_id))


@router.patch("/meetings/{meeting_id}/voice", response=controls.Standing)
def change_voice(request: ApiRequest, meeting_id: UUID, body: controls.Change) -> controls.Standing:
    """Silences the agent for this call, or has it stand in for its bringer."""
    meeting = access.find_meeting(request.auth, meeting_id)
    controls.change(request.auth, meeting, body)
    return controls.standing(request.auth, meeting)
