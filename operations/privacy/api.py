from datetime import datetime
from uuid import UUID

from django.http import FileResponse
from ninja import Query, Router, Schema, Status
from pydantic import Field

from operations.privacy import accounts, export, people
from operations.privacy.names import Found
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.orgs.deleted import find_member

router = Router(tags=["privacy"])


class ErasureOut(Schema):
    id: UUID
    reference: str
    at: datetime
    done_at: datetime | None = Field(description="Null while it is under way, or waits for a call to end")
    meetings: int = Field(0, description="How many it has been through")


@router.post("/erasures/preview", response=Found)
def preview_erasure(request: ApiRequest, body: people.Person) -> Found:
    """For admins. Counts what erasing these names would take, and changes nothing."""
    return people.look_up(request.auth, body)


@router.post("/erasures", response={202: ErasureOut})
def erase_person(request: ApiRequest, body: people.Person) -> Status[ErasureOut]:
    """For admins. Erases a person's words and chat, and what was drawn from them, from every meeting so far."""
    return Status(202, ErasureOut.from_orm(people.erase(request.auth, body)))


@router.get("/erasures", response=Page[ErasureOut])
def list_erasures(request: ApiRequest, paging: Query[Paging]) -> Page[ErasureOut]:
    return page(people.erasures_for(request.auth), paging, ErasureOut.from_orm, "-at")


@router.get("/me/export")
def export_my_data(request: ApiRequest) -> FileResponse:
    """A ZIP file of everything that is the caller's."""
    return export.export_of(request.auth)


@router.post("/members/{member_id}/delete", response={202: None})
def delete_member(request: ApiRequest, member_id: UUID) -> Status[None]:
    """For admins. Deletes the account and its private meetings for good. Meetings that it shared stay."""
    accounts.delete_member(request.auth, find_member(request.auth, member_id))
    return Status(202, None)
