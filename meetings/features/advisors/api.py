from datetime import datetime
from uuid import UUID

from django.conf import settings
from ninja import Query, Router, Schema, Status
from pydantic import Field

from meetings.core import access
from meetings.features.advisors import actions
from meetings.features.advisors.models import Budget
from meetings.models import Meeting
from meetings.text.cards import Kind
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page

router = Router(tags=["advisors"])


class AdvisorOut(Schema):
    id: UUID
    role: str
    name: str
    instructions: str


class AdvisorsOut(Page[AdvisorOut]):
    tokens_spent: int = Field(description="Willow's own count of what it sent, on the high side")
    token_budget: int
    problem: str | None


class CardOut(Schema):
    id: UUID = Field(description="To post it, press the `post_card` button with this as its `target`")
    advisor: str
    kind: Kind
    text: str
    why: str
    posted: bool
    created_at: datetime


def _brought(request: ApiRequest, meeting_id: UUID) -> Meeting:
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_bringer(request.auth, meeting)
    return meeting


@router.post("/meetings/{meeting_id}/advisors", response={201: AdvisorOut})
def arm_advisor(request: ApiRequest, meeting_id: UUID, body: actions.NewAdvisor) -> Status[AdvisorOut]:
    return Status(201, AdvisorOut.from_orm(actions.arm(request.auth, _brought(request, meeting_id), body)))


@router.get("/meetings/{meeting_id}/advisors", response=AdvisorsOut)
def list_advisors(request: ApiRequest, meeting_id: UUID) -> AdvisorsOut:
    meeting = _brought(request, meeting_id)
    budget = Budget.objects.filter(meeting=meeting).first() or Budget()
    return AdvisorsOut(
        items=list(map(AdvisorOut.from_orm, actions.advisors_of(meeting))),
        tokens_spent=budget.spent,
        token_budget=settings.ADVISOR_TOKENS,
        problem=budget.problem or None,
    )


@router.delete("/meetings/{meeting_id}/advisors/{advisor_id}", response={204: None})
def remove_advisor(request: ApiRequest, meeting_id: UUID, advisor_id: UUID) -> Status[None]:
    actions.disarm(request.auth, _brought(request, meeting_id), advisor_id)
    return Status(204, None)


@router.get("/meetings/{meeting_id}/cards", response=Page[CardOut])
def list_cards(request: ApiRequest, meeting_id: UUID, paging: Query[Paging]) -> Page[CardOut]:
    """The newest first."""
    return page(_brought(request, meeting_id).cards.all(), paging, CardOut.from_orm, "-created_at")
