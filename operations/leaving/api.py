from datetime import datetime
from uuid import UUID

from ninja import Router, Schema
from pydantic import Field

from meetings.core.access import find_meeting
from operations.leaving import handing, offers, taking
from willow.api.auth import ApiRequest
from willow.api.paging import Page

router = Router(tags=["handing over"])


class OfferOut(Schema):
    id: UUID
    giver: str = Field(description="A member's email address")
    agent: str
    title: str
    series: bool
    expires_at: datetime


class Taken(Schema):
    detail: str


@router.post("/meetings/{meeting_id}/hand-over", response=handing.Handed)
def hand_over_meeting(request: ApiRequest, meeting_id: UUID, body: handing.Heir) -> handing.Handed:
    """A past meeting becomes theirs at once. A coming one is offered to them, with the rest of its series."""
    return handing.hand_over(request.auth, find_meeting(request.auth, meeting_id), body)


@router.post("/me/hand-over", response=handing.Handed)
def hand_over_meetings(request: ApiRequest, body: handing.Handover) -> handing.Handed:
    return handing.hand_over_all(request.auth, body)


@router.get("/offers", response=Page[OfferOut])
def list_offers(request: ApiRequest) -> Page[OfferOut]:
    """The series and coming meetings that the caller may take over."""
    return Page(
        items=[
            OfferOut(
                id=each.pk,
                giver=each.giver.email,
                agent=each.agent.slug,
                title=each.title,
                series=bool(each.series),
                expires_at=each.expires_at,
            )
            for each in offers.open_to(request.auth)
        ]
    )


@router.post("/offers/{offer_id}/accept", response=Taken)
def accept_offer(request: ApiRequest, offer_id: UUID) -> Taken:
    return Taken(detail=taking.take_over(request.auth, str(offer_id)))
