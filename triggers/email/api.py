from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from meetings.core import access
from meetings.models import Meeting, State
from meetings.summary import recap
from triggers.email import release
from triggers.email.policy import MailPolicy, policy_of, set_policy
from willow.api.auth import ApiRequest
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.text import Text
from willow.validation import Input

router = Router(tags=["email"])


class Cut(Input):
    present_as: Text = Field("", max_length=200, description="Only what was said while this name was in the call")


class Release(Cut):
    address: Text = Field(min_length=1, max_length=254)


class Recaps(BaseModel):
    waiting: list[str] = Field(description="Outsiders whom the invitation copied, and who have no notes yet")
    attendees: list[str] = Field(description="The names that `present_as` can take")
    summary: str = Field(description="What an outsider would be sent")
    notes: dict[str, Any] | None


def preview(member: Member, meeting: Meeting, cut: Cut) -> Recaps:
    access.require_bringer(member, meeting)
    if meeting.state != State.DONE:
        raise Conflict("This meeting has no summary.")
    summary, notes = recap.for_outsider(meeting, cut.present_as)
    waiting = [copy.address for copy in release.waiting(meeting)]
    return Recaps(waiting=waiting, attendees=recap.attendees(meeting), summary=summary, notes=notes)


@router.get("/meetings/{meeting_id}/recaps", response=Recaps)
def preview_recap(request: ApiRequest, meeting_id: UUID, cut: Query[Cut]) -> Recaps:
    """For the bringer. It sends nothing."""
    return preview(request.auth, access.find_meeting(request.auth, meeting_id), cut)


@router.post("/meetings/{meeting_id}/recaps", response={204: None})
def release_recap(request: ApiRequest, meeting_id: UUID, body: Release) -> Status[None]:
    release.release(request.auth, str(meeting_id), address=body.address.lower(), present_as=body.present_as)
    return Status(204, None)


@router.get("/mail-policy", response=MailPolicy)
def get_mail_policy(request: ApiRequest) -> MailPolicy:
    return policy_of(request.auth)


@router.put("/mail-policy", response=MailPolicy)
def put_mail_policy(request: ApiRequest, body: MailPolicy) -> MailPolicy:
    set_policy(request.auth, body)
    return body
