from functools import partial
from typing import Annotated

from ninja import Query, Router, Status
from ninja.decorators import decorate_view
from pydantic import AwareDatetime, BaseModel, Field

from agents.sessions import own_session
from meetings.api.meetings import MeetingOut, get_meeting
from meetings.features.imports import actions
from meetings.transcript.files import MAX_BYTES
from willow.api.auth import ApiRequest
from willow.api.idempotency import calls_out
from willow.net.http_server import large_calls
from willow.text import Line, Text

router = Router(tags=["imports"])
large_calls["/api/v1/imports"] = MAX_BYTES

A_FILE = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

Moment = Annotated[AwareDatetime, actions.Plausible]


class ImportQuery(BaseModel):
    agent: Text = Field("", max_length=60, description="The agent's slug, unless you have only one for meetings")
    filename: Text = Field("", max_length=1000, description="May give the title and date, as may its folder's name")
    title: Line = Field("", max_length=300)
    started_at: Moment | None = Field(None, description="With its offset from UTC; the file's own date unless given")
    saved_at: Moment | None = Field(None, description="Stands in for a date that the file does not give")


class ImportOut(MeetingOut):
    new: bool = Field(description="False if you had imported it already")
    speakers: dict[str, int] = Field(description="How many lines each has in the file")
    remarks: list[str] = Field(description="What was left out or guessed")


@router.post("/imports", response={201: ImportOut}, openapi_extra={"requestBody": A_FILE})
@decorate_view(calls_out)  # so that no transaction waits while the file is read
def import_meeting(request: ApiRequest, query: Query[ImportQuery]) -> Status[ImportOut]:
    """The body is a transcript file. Only you can read the meeting; `POST /meetings/{id}/summary` writes its notes."""
    member = request.auth
    agent = actions.agent_for(member, query.agent)
    reading = actions.read(
        member, request.body, query.filename, title=query.title, starts_at=query.started_at, saved_at=query.saved_at
    )
    meeting, new = actions.store(member, agent, reading, partial(own_session, agent, member, "api", None))
    found = {"new": new, "speakers": reading.transcript.speakers, "remarks": reading.remarks if new else []}
    return Status(201, ImportOut.model_validate(dict(get_meeting(request, meeting.pk)) | found))
