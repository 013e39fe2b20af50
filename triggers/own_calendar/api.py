from datetime import datetime
from typing import Annotated
from uuid import UUID

from ninja import Path, Query, Router, Status
from ninja.decorators import decorate_view
from pydantic import BaseModel, Field

from triggers.own_calendar import colleagues, connecting, plan, policy, switches
from triggers.own_calendar.models import Calendar, Rule
from triggers.own_calendar.upcoming import Outlook, outlook_for, upcoming
from willow.api.auth import ApiRequest
from willow.api.idempotency import calls_out
from willow.api.paging import Page, Paging, page

router = Router(tags=["calendars"])

EventId = Annotated[str, Path(pattern="^[0-9a-zA-Z-]{1,64}$")]


class CalendarOut(BaseModel):
    id: UUID
    kind: str
    name: str = Field(description="The account's address, or the feed's host")
    agent: str
    join: Rule
    problem: str | None = Field(description="Why it has lapsed")
    connected_at: datetime


def _out(calendar: Calendar) -> CalendarOut:
    return CalendarOut(
        id=calendar.pk,
        kind=calendar.kind,
        name=calendar.name,
        agent=calendar.agent.slug,
        join=Rule(calendar.join),
        problem=calendar.problem or None,
        connected_at=calendar.connected_at,
    )


@router.post("/calendars", response={201: CalendarOut})
@decorate_view(calls_out)
def connect_calendar(request: ApiRequest, body: connecting.NewFeed) -> Status[CalendarOut]:
    """Reads the feed at once. Giving the same address again changes that calendar."""
    return Status(201, _out(connecting.connect_feed(request.auth, body)))


@router.get("/calendars", response=Page[CalendarOut])
def list_calendars(request: ApiRequest, paging: Query[Paging]) -> Page[CalendarOut]:
    return page(plan.calendars().filter(member=request.auth).defer("entries"), paging, _out, "connected_at")


@router.patch("/calendars/{calendar_id}", response=CalendarOut)
def change_calendar(request: ApiRequest, calendar_id: UUID, body: connecting.CalendarChange) -> CalendarOut:
    return _out(connecting.change(request.auth, calendar_id, body))


@router.delete("/calendars/{calendar_id}", response={204: None})
def disconnect_calendar(request: ApiRequest, calendar_id: UUID) -> Status[None]:
    """Cancels its bookings, and deletes its tokens and events."""
    connecting.disconnect(request.auth, calendar_id)
    return Status(204, None)


@router.get("/upcoming", response=Page[Outlook])
def list_upcoming(request: ApiRequest) -> Page[Outlook]:
    """Each occurrence in your next two weeks, on one page."""
    return Page(items=upcoming(request.auth))


@router.patch("/upcoming/{event_id}", response=Outlook)
def choose_for_event(request: ApiRequest, event_id: EventId, body: switches.Choice) -> Outlook:
    """For an occurrence of a series, the choice covers the whole series."""
    switches.choose(request.auth, event_id, body)
    return outlook_for(request.auth, event_id)


@router.post("/upcoming/{event_id}/rejoin", response=Outlook)
def rejoin_event(request: ApiRequest, event_id: EventId) -> Outlook:
    """Brings the agent after all to one occurrence from which it was called off."""
    switches.rejoin(request.auth, event_id)
    return outlook_for(request.auth, event_id)


@router.post("/upcoming/{event_id}/ask-for-notes", response={204: None})
def ask_for_notes(request: ApiRequest, event_id: EventId) -> Status[None]:
    """Asks the colleague who brings the agent to share them."""
    colleagues.ask_for_notes(request.auth, event_id)
    return Status(204, None)


@router.get("/calendar-policy", response=policy.CalendarPolicy)
def get_calendar_policy(request: ApiRequest) -> policy.CalendarPolicy:
    return policy.policy_of(request.auth)


@router.put("/calendar-policy", response=policy.CalendarPolicy)
def put_calendar_policy(request: ApiRequest, body: policy.CalendarPolicy) -> policy.CalendarPolicy:
    policy.set_policy(request.auth, body)
    return body
