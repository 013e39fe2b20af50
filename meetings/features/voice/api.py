from uuid import UUID

from ninja import Router, Status

from agents.access import find_agent
from meetings.core import access
from meetings.features.voice import controls, permits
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


@router.put("/agents/{slug}/voice", response={204: None}, tags=["agents"])
def allow_voice(request: ApiRequest, slug: str) -> Status[None]:
    """An admin allows the owner of a personal agent to turn on `speak`."""
    permits.allow(request.auth, find_agent(request.auth, slug))
    return Status(204, None)


@router.delete("/agents/{slug}/voice", response={204: None}, tags=["agents"])
def withdraw_voice(request: ApiRequest, slug: str) -> Status[None]:
    """Takes that back, and turns `speak` off."""
    permits.withdraw(request.auth, find_agent(request.auth, slug))
    return Status(204, None)
