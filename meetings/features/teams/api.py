from uuid import UUID

from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from meetings.core import access, sharing, teams
from meetings.features.teams import choices
from meetings.models import Calls, Meeting, Team
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.orgs.models import Member
from willow.validation import Input

router = Router(tags=["teams"])


class Newcomer(Input):
    member_id: UUID


class ChoiceOfCalls(Input):
    calls: Calls | None = Field(description="Which of your calls the team gets as they end. Null is none.")


class PersonOut(Schema):
    id: UUID
    email: str
    name: str


class TeamOut(BaseModel):
    id: UUID
    name: str
    members: list[UUID]
    waiting: list[UUID] = Field(description="They read nothing until one of `members` adds them")
    standing_choice: Calls | None = Field(description="Your own")


class TeamReading(BaseModel):
    id: UUID
    name: str
    members: list[PersonOut]


class Named(Schema):
    id: UUID | int
    name: str


class ReadersOut(BaseModel):
    bringer: PersonOut
    members: list[PersonOut]
    teams: list[TeamReading]
    channels: list[Named] = Field(description="Whoever was in one when the summary was posted can open the page")
    when_it_ends: list[Named] = Field(description="The teams that then get it, by the bringer's standing choice")


def _show(member: Member, found: list[Team]) -> list[TeamOut]:
    chosen = dict(member.standing_choices.values_list("team_id", "calls"))
    return [
        TeamOut(
            id=team.pk,
            name=team.name,
            members=[each.pk for each in team.members.all()],
            waiting=[each.pk for each in team.waiting.all()],
            standing_choice=Calls(chosen[team.pk]) if team.pk in chosen else None,
        )
        for team in teams.with_people(found)
    ]


@router.post("/teams", response={201: TeamOut})
def create_team(request: ApiRequest, body: teams.NewTeam) -> Status[TeamOut]:
    """Any member can make one. With `members`, you are in it only if you are among them."""
    return Status(201, get_team(request, teams.create(request.auth, body).pk))


@router.get("/teams", response=Page[TeamOut])
def list_teams(request: ApiRequest, paging: Query[Paging]) -> Page[TeamOut]:
    found = page(teams.teams_of_organization(request.auth), paging, lambda team: team)
    return Page(items=_show(request.auth, found.items), next_cursor=found.next_cursor)


@router.get("/teams/{team_id}", response=TeamOut)
def get_team(request: ApiRequest, team_id: UUID) -> TeamOut:
    return _show(request.auth, [teams.find_team(request.auth, team_id)])[0]


@router.patch("/teams/{team_id}", response=TeamOut)
def rename_team(request: ApiRequest, team_id: UUID, body: teams.TeamChange) -> TeamOut:
    teams.rename(request.auth, teams.find_team(request.auth, team_id), body)
    return get_team(request, team_id)


@router.delete("/teams/{team_id}", response={204: None})
def delete_team(request: ApiRequest, team_id: UUID) -> Status[None]:
    teams.delete(request.auth, teams.find_team(request.auth, team_id))
    return Status(204, None)


@router.post("/teams/{team_id}/members", response={200: TeamOut, 202: TeamOut})
def add_to_team(request: ApiRequest, team_id: UUID, body: Newcomer) -> Status[TeamOut]:
    """From someone in the team this lets them in (200). From themselves, or an admin, it asks the team (202)."""
    team = teams.find_team(request.auth, team_id)
    is_in = teams.add(request.auth, team, teams.find_members(request.auth, [body.member_id]))
    return Status(200 if is_in else 202, get_team(request, team_id))


@router.delete("/teams/{team_id}/members/{member_id}", response={204: None})
def remove_from_team(request: ApiRequest, team_id: UUID, member_id: UUID) -> Status[None]:
    """Also turns down someone who waits."""
    teams.remove(request.auth, teams.find_team(request.auth, team_id), member_id)
    return Status(204, None)


@router.put("/teams/{team_id}/standing-choice", response=TeamOut)
def make_standing_choice(request: ApiRequest, team_id: UUID, body: ChoiceOfCalls) -> TeamOut:
    choices.choose(request.auth, teams.find_team(request.auth, team_id), body.calls)
    return get_team(request, team_id)


@router.get("/meetings/{meeting_id}/readers", response=ReadersOut)
def get_readers(request: ApiRequest, meeting_id: UUID) -> ReadersOut:
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_read(request.auth, meeting)
    readers = sharing.readers_of(meeting)
    return ReadersOut(
        bringer=PersonOut.from_orm(meeting.bringer),
        members=list(map(PersonOut.from_orm, readers.members)),
        teams=[
            TeamReading(id=team.pk, name=team.name, members=list(map(PersonOut.from_orm, members)))
            for team, members in readers.teams
        ],
        channels=list(map(Named.from_orm, readers.channels)),
        when_it_ends=list(map(Named.from_orm, choices.due(meeting) if meeting.state in Meeting.OPEN else [])),
    )


@router.post("/meetings/{meeting_id}/keep-private", response=ReadersOut)
def keep_private(request: ApiRequest, meeting_id: UUID) -> ReadersOut:
    """Your standing choices pass this meeting by."""
    choices.keep_private(request.auth, access.find_meeting(request.auth, meeting_id))
    return get_readers(request, meeting_id)


@router.delete("/meetings/{meeting_id}/teams/{team_id}", response={204: None})
def unshare_with_team(request: ApiRequest, meeting_id: UUID, team_id: UUID) -> Status[None]:
    meeting = access.find_meeting(request.auth, meeting_id)
    sharing.unshare(request.auth, meeting, teams.find_team(request.auth, team_id))
    return Status(204, None)


@router.delete("/meetings/{meeting_id}/channels/{channel_id}", response={204: None})
def close_to_channel(request: ApiRequest, meeting_id: UUID, channel_id: int) -> Status[None]:
    sharing.close_channel(request.auth, access.find_meeting(request.auth, meeting_id), channel_id)
    return Status(204, None)
