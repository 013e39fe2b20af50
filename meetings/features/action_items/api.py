from datetime import date
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from meetings.features.action_items import items, listing
from meetings.features.action_items.models import Item, ItemState
from meetings.transcript.quotes import Evidence
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.validation import Input

router = Router(tags=["action items"])


class Filters(BaseModel):
    state: ItemState = ItemState.OPEN
    mine: bool = Field(False, description="Only those that were given to you, or whose owner has your name")
    meeting_id: UUID | None = None


class ItemChange(Input):
    state: ItemState


class ItemOut(BaseModel):
    id: int
    meeting_id: UUID
    point_id: int = Field(description="For changing it in its meeting's notes")
    state: ItemState
    text: str
    edited: bool
    owner: str | None
    owner_id: UUID | None = Field(description="The member whom the bringer gave it to")
    due: str | None = Field(description="As it was said")
    due_on: date | None
    evidence: Evidence | None
    later: Evidence | None = Field(description="A later remark that may have taken it back")
    url: str


class HandedOver(BaseModel):
    session_id: UUID = Field(description="Where the agent will answer")


def show(item: Item) -> ItemOut:
    own = {"id": item.pk, "meeting_id": item.meeting_id, "point_id": item.point, "state": item.state, "url": item.url}
    return ItemOut.model_validate(dict(item.said) | own)


@router.get("/action-items", response=Page[ItemOut])
def list_action_items(request: ApiRequest, paging: Query[Paging], filters: Query[Filters]) -> Page[ItemOut]:
    """From the meetings that you may read, the latest first."""
    member = request.auth
    if filters.meeting_id:
        found = listing.readable(member).filter(meeting_id=filters.meeting_id, state=filters.state)
        found = found.filter(listing.owned_by(member)) if filters.mine else found
    else:
        last = (paging.cursor or "").partition("_")[0]
        before = int(last) if last.isdecimal() else None  # `page` refuses any other cursor
        found = listing.latest(member, filters.state, count=paging.limit + 1, mine=filters.mine, before=before)
    return page(found, paging, show, "-pk")


@router.patch("/action-items/{item_id}", response=ItemOut)
def change_action_item(request: ApiRequest, item_id: int, body: ItemChange) -> ItemOut:
    item = items.find_item(request.auth, item_id)
    items.set_state(request.auth, item, body.state)
    return show(item)


@router.post("/action-items/{item_id}/do", response={202: HandedOver})
def do_action_item(request: ApiRequest, item_id: int) -> Status[HandedOver]:
    """The bringer hands it to the agent. Whatever would change something waits for their approval."""
    turn = items.hand_to_agent(request.auth, items.find_item(request.auth, item_id))
    return Status(202, HandedOver(session_id=turn.session_id))
