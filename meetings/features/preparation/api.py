from datetime import datetime
from uuid import UUID

from django.db.models import Q
from ninja import Router
from pydantic import Field

from meetings.core import access
from meetings.features.preparation import plans
from meetings.features.preparation.last_time import last_time
from willow.api.auth import ApiRequest

router = Router(tags=["before and after"])


class PlanOut(plans.PlanChange):
    """A meeting's plan, for its bringer."""

    ends_at: datetime | None
    last_time: str | None = Field(description="What was decided last time, and what is still open")


@router.get("/meetings/{meeting_id}/plan", response=PlanOut)
def get_plan(request: ApiRequest, meeting_id: UUID) -> PlanOut:
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_bringer(request.auth, meeting)
    found = last_time(meeting, ~Q(pk=meeting.pk))
    ends_at = plans.plan_of(meeting).ends_at
    return PlanOut(**dict(plans.as_given(meeting)), ends_at=ends_at, last_time=str(found) if found else None)


@router.patch("/meetings/{meeting_id}/plan", response=PlanOut)
def change_plan(request: ApiRequest, meeting_id: UUID, body: plans.PlanChange) -> PlanOut:
    plans.change_plan(request.auth, access.find_meeting(request.auth, meeting_id), body)
    return get_plan(request, meeting_id)
