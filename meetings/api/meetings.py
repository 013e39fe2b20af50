import time
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from ninja import Query, Router, Status
from pydantic import AwareDatetime, BaseModel, Field

from agents.access import find_agent
from agents.sessions import own_session
from meetings.core import access, booking, controls, sharing, spoken_language, teams
from meetings.core.period import Period
from meetings.models import Meeting, Request, State
from meetings.providers.rehearsal import RehearsalProvider
from meetings.summary import editing, writing
from meetings.text.services import Service
from meetings.transcript import export, hearing
from meetings.transcript.lines import as_data, growing_since, lines_of
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.errors import Refusal
from willow.net.http_server import json_response
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line, Text
from willow.validation import Input

router = Router(tags=["meetings"])


class NewMeeting(Input):
    agent: Text = Field(max_length=60, description="The agent's slug")
    url: Text = Field(max_length=8000)
    join_at: AwareDatetime | None = Field(None, description="With its offset from UTC. Leave it out to join now.")
    brief: booking.Brief | None = None
    room_brief: booking.RoomBrief = ""
    title: Line = Field("", max_length=300)
    template: Text = Field("", max_length=60, description="For the notes; its series' or the agent's unless given")
    language: spoken_language.ForOneMeeting = ""
    session_id: UUID | None = Field(None, description="Where the summary goes; a new session unless given")


class MeetingChange(Input):
    """Only what is given changes."""

    join_at: AwareDatetime | None = Field(None, description="With its offset from UTC. The present time joins now.")
    url: Text | None = Field(None, max_length=8000)
    brief: booking.Brief | None = None
    language: spoken_language.ForOneMeeting | None = None
    room_brief: booking.RoomBrief | None = None
    title: Line | None = Field(None, max_length=300)
    template: Text | None = Field(None, max_length=60, description="Empty leaves it to the series or the agent")
    for_series: bool = Field(False, description="Whether `template` is for every meeting of its series")


class Pause(Input):
    minutes: int = Field(5, ge=1, le=60)


class ShareWith(Input):
    """One of the two."""

    member_id: UUID | None = None
    team_id: UUID | None = None


class MeetingOut(BaseModel):
    id: UUID
    agent: str
    bringer: str
    state: State
    reason: str | None
    platform: Service
    rehearsal: bool
    starts_at: datetime
    paused_until: datetime | None
    session_id: UUID | None = Field(description="The session in which you asked")
    title: str | None = Field(description="For those who may read the meeting, as are `summary` and `notes`")
    summary: str | None
    notes: dict[str, Any] | None = Field(description="The summary as a structure, unless a harness wrote plain text")
    template: str | None = Field(description="The one that was chosen for this meeting itself")
    writing: bool = Field(description="Whether its notes are being written, for the first time or again")


class LineOut(BaseModel):
    id: int
    speaker: str
    text: str
    start: float = Field(description="Seconds from the start of recording")


class TranscriptQuery(BaseModel):
    after: int | None = Field(None, description="A line's id: give only the lines that follow it")
    limit: int | None = Field(None, ge=1)
    format: Literal["json", "md", "vtt"] = "json"


def _show(
    meeting: Meeting, member: Member, session_id: UUID | None, *, readable: bool, writing: bool = False
) -> MeetingOut:
    has_notes = meeting.bringer_id == member.pk if meeting.notes_held else readable
    return MeetingOut(
        id=meeting.pk,
        agent=meeting.agent.slug,
        bringer=meeting.bringer.email,
        state=State(meeting.state),
        reason=meeting.reason or None,
        platform=Service(meeting.service),
        rehearsal=meeting.provider == RehearsalProvider.name,
        starts_at=meeting.starts_at,
        paused_until=meeting.paused_until,
        session_id=session_id,
        title=meeting.title if readable else None,
        summary=meeting.summary or None if has_notes else None,
        notes=meeting.notes if has_notes else None,
        template=meeting.template or None if readable else None,
        writing=writing or meeting.state == State.ENDED,
    )


def _show_all(meetings: list[Meeting], member: Member) -> list[MeetingOut]:
    # Picked and sorted here, or SQLite would go through every request that the member ever made.
    requests = Request.objects.filter(meeting__in=meetings).values_list("pk", "member_id", "meeting_id", "session_id")
    sessions = {meeting: session for _, by, meeting, session in sorted(requests, reverse=True) if by == member.pk}
    others = [meeting.pk for meeting in meetings if meeting.bringer_id != member.pk]
    shared = set(access.readable_meetings(member).filter(pk__in=others).values_list("pk", flat=True))
    busy = set(writing.under_way(*meetings).values_list("subject", flat=True))
    return [
        _show(
            meeting,
            member,
            sessions.get(meeting.pk),
            readable=meeting.bringer_id == member.pk or meeting.pk in shared,
            writing=str(meeting.pk) in busy,
        )
        for meeting in meetings
    ]


@router.post("/meetings", response={201: MeetingOut})
def create_meeting(request: ApiRequest, body: NewMeeting) -> Status[MeetingOut]:
    """Sends the agent into a call. If it is booked for that call already, you get that meeting."""
    member = request.auth
    agent, link = find_agent(member, body.agent), booking.read_link(body.url)
    with atomic():
        session = own_session(agent, member, "api", body.session_id)
        asked = booking.request_join(
            session,
            member,
            link,
            join_at=body.join_at,
            brief=body.brief or "",
            room_brief=body.room_brief,
            title=body.title,
            template=body.template,
            language=body.language,
        )
    return Status(201, _show(asked.meeting, member, session.pk, readable=access.may_read(member, asked.meeting)))


@router.get("/meetings", response=Page[MeetingOut])
def list_meetings(
    request: ApiRequest,
    paging: Query[Paging],
    period: Query[Period],
    state: Query[State | None] = None,
    team_id: Query[UUID | None] = None,
) -> Page[MeetingOut]:
    """The latest start first. An admin sees that every meeting exists, but reads only their own."""
    shown = (
        "state",
        "reason",
        "service",
        "provider",
        "starts_at",
        "paused_until",
        "title",
        "summary",
        "notes",
        "notes_held",
        "template",
    )
    meetings = access.listed_meetings(request.auth).select_related("agent", "bringer")
    meetings = meetings.filter(period.starting_in(request.auth.zone)).only(*shown, "agent__slug", "bringer__email")
    if team_id:
        meetings = meetings.filter(access.shared_with_team(teams.find_team(request.auth, team_id)))
    found = page(meetings.filter(state=state) if state else meetings, paging, lambda meeting: meeting, "-starts_at")
    return Page(items=_show_all(found.items, request.auth), next_cursor=found.next_cursor)


@router.get("/meetings/{meeting_id}", response=MeetingOut)
def get_meeting(request: ApiRequest, meeting_id: UUID) -> MeetingOut:
    return _show_all([access.find_meeting(request.auth, meeting_id)], request.auth)[0]


@router.patch("/meetings/{meeting_id}", response=MeetingOut)
def change_meeting(request: ApiRequest, meeting_id: UUID, body: MeetingChange) -> MeetingOut:
    """If a colleague also asked for it, a far move leaves that meeting to them, and you get one with another `id`."""
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_bringer(request.auth, meeting)
    with atomic():
        if booked := body.model_dump(include={"join_at", "url", "brief", "language"}, exclude_none=True):
            link = booking.read_link(booked.pop("url")) if "url" in booked else None
            meeting = booking.change(request.auth, meeting, link=link, **booked)
        if body.room_brief is not None:
            controls.open_to_the_room(request.auth, meeting, body.room_brief)
        if body.title is not None:
            editing.rename(request.auth, meeting, body.title)
        if body.template is not None:
            editing.choose_template(request.auth, meeting, body.template, for_series=body.for_series)
    return get_meeting(request, meeting.pk)


@router.delete("/meetings/{meeting_id}", response={204: None})
def delete_meeting(request: ApiRequest, meeting_id: UUID) -> Status[None]:
    """Pulls the bot and erases the meeting, here and at the provider."""
    controls.delete(request.auth, access.find_meeting(request.auth, meeting_id))
    return Status(204, None)


@router.post("/meetings/{meeting_id}/leave", response=MeetingOut)
def leave_meeting(request: ApiRequest, meeting_id: UUID) -> MeetingOut:
    """Leaves the call and summarizes what was heard, or cancels a booked join."""
    controls.leave(request.auth, access.find_meeting(request.auth, meeting_id))
    return get_meeting(request, meeting_id)


@router.post("/meetings/{meeting_id}/pause", response=MeetingOut)
def pause_meeting(request: ApiRequest, meeting_id: UUID, body: Pause) -> MeetingOut:
    controls.pause(request.auth, access.find_meeting(request.auth, meeting_id), timedelta(minutes=body.minutes))
    return get_meeting(request, meeting_id)


@router.post("/meetings/{meeting_id}/resume", response=MeetingOut)
def resume_meeting(request: ApiRequest, meeting_id: UUID) -> MeetingOut:
    controls.resume(request.auth, access.find_meeting(request.auth, meeting_id))
    return get_meeting(request, meeting_id)


@router.post("/meetings/{meeting_id}/share", response=MeetingOut)
def share_meeting(request: ApiRequest, meeting_id: UUID, body: ShareWith) -> MeetingOut:
    meeting = access.find_meeting(request.auth, meeting_id)
    if body.team_id and not body.member_id:
        sharing.share(request.auth, meeting, teams.find_team(request.auth, body.team_id))
    elif body.member_id and not body.team_id:
        controls.share(request.auth, meeting, *teams.find_members(request.auth, [body.member_id]))
    else:
        raise Refusal("Give either `member_id` or `team_id`.")
    return get_meeting(request, meeting_id)


@router.delete("/meetings/{meeting_id}/share/{member_id}", response={204: None})
def unshare_meeting(request: ApiRequest, meeting_id: UUID, member_id: UUID) -> Status[None]:
    controls.unshare(request.auth, access.find_meeting(request.auth, meeting_id), member_id)
    return Status(204, None)


@router.get("/meetings/{meeting_id}/transcript", response=Page[LineOut])
def get_transcript(request: ApiRequest, meeting_id: UUID, query: Query[TranscriptQuery]) -> HttpResponse:
    """Whole, unless `after` or `limit` is given; `next_cursor` is then the next `after`."""
    meeting = access.find_meeting(request.auth, meeting_id)
    access.require_read(request.auth, meeting)
    # A reader that goes on from the last id would miss whatever joined that line afterwards.
    may_follow = query.format == "json" and meeting.state in Meeting.OPEN
    if may_follow and query.after is None and not query.limit:
        hearing.finish_lines(meeting.pk)
    began, lines = time.time(), lines_of(meeting)
    if query.after:
        ids = [line.id for line in lines]
        if query.after not in ids:
            raise Refusal("after: must be the id of a line in this transcript")
        lines = lines[ids.index(query.after) + 1 :]
    if may_follow:
        growing = growing_since(meeting, began)
        lines = list(takewhile(lambda line: line.id not in growing, lines))
    shown = lines[: query.limit]
    if query.format != "json":
        write, content_type = export.FORMATS[query.format]
        return HttpResponse(write(meeting, shown), content_type, headers={"X-Content-Type-Options": "nosniff"})
    return json_response(
        {"items": as_data(shown), "next_cursor": str(shown[-1].id) if len(shown) < len(lines) else None}
    )
