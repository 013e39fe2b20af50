from uuid import UUID

from ninja import Query, Router, Schema, Status

from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.orgs import actions
from willow.orgs.deleted import find_member, members_of
from willow.orgs.models import Role

router = Router(tags=["members"])


class MemberOut(Schema):
    id: UUID
    email: str
    name: str
    role: Role
    time_zone: str
    is_active: bool
    is_operator: bool


@router.get("/me", response=MemberOut)
def me(request: ApiRequest) -> MemberOut:
    return MemberOut.from_orm(request.auth)


@router.get("/members", response=Page[MemberOut])
def list_members(request: ApiRequest, paging: Query[Paging]) -> Page[MemberOut]:
    return page(members_of(request.auth.organization), paging, MemberOut.from_orm, "created_at")


@router.post("/members", response={201: MemberOut})
def add_member(request: ApiRequest, body: actions.NewMember) -> Status[MemberOut]:
    return Status(201, MemberOut.from_orm(actions.add_member(request.auth, body)))


@router.patch("/members/{member_id}", response=MemberOut)
def change_member(request: ApiRequest, member_id: UUID, body: actions.MemberChange) -> MemberOut:
    """Members change their own name and time zone; admins change anything. Deactivating ends keys and pulls bots."""
    member = find_member(request.auth, member_id)
    actions.change_member(request.auth, member, body)
    return MemberOut.from_orm(member)
