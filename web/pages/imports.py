"""Bringing in transcripts of earlier meetings."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, NaiveDatetime

from meetings.core import access
from meetings.features.imports import actions
from meetings.models import Meeting, State
from meetings.summary import editing
from meetings.transcript.files import EXTENSIONS, MAX_BYTES
from triggers.web_chat.sessions import page_session
from web.middleware import MAX_UPLOAD_BYTES
from web.pages.meetings.joining import agents_to_bring
from web.views import PageRequest
from willow.errors import Refusal
from willow.net.http_server import takes_up_to
from willow.orgs.models import Member
from willow.text import Line, Text
from willow.validation import validate


class Sent(BaseModel):
    """Beside the agent, these come only from the page's script, which sends one file at a time."""

    agent: Text = Field("", max_length=60)
    path: Text = Field("", max_length=1000)
    title: Line = Field("", max_length=300)
    date: Annotated[NaiveDatetime, actions.Plausible] | None = None
    saved_at: Annotated[datetime, actions.Plausible] | None = None


@takes_up_to(MAX_UPLOAD_BYTES)
def import_files(request: PageRequest) -> HttpResponse:
    rows = [_row(request, file) for file in request.FILES.getlist("files")]
    if "path" in request.POST:
        return render(request, "web/imports/rows.html", {"rows": rows})
    context = {"agents": agents_to_bring(request.user), "rows": rows, "extensions": EXTENSIONS, "max_bytes": MAX_BYTES}
    return render(request, "web/imports/import.html", context)


def _row(request: PageRequest, file: UploadedFile[bytes]) -> dict[str, Any]:
    member, name = request.user, request.POST.get("path") or file.name or ""
    try:
        sent = validate(Sent, {key: value for key, value in request.POST.items() if value})
        starts_at = sent.date and sent.date.replace(tzinfo=member.zone)
        content = file.read(MAX_BYTES + 1)
        reading = actions.read(member, content, name, title=sent.title, starts_at=starts_at, saved_at=sent.saved_at)
        if request.POST.get("do") == "import":
            agent = actions.agent_for(member, sent.agent)
            meeting, new = actions.store(member, agent, reading, partial(page_session, agent, member))
            return {"name": name, "reading": reading, "meeting": meeting, "new": new}
        return {"name": name, "reading": reading, "meeting": actions.imported_before(reading)}
    except Refusal as why:
        return {"name": name, "why": str(why)}


@require_POST
def write_notes(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    editing.write_again(request.user, access.find_meeting(request.user, meeting_id), editing.Rewrite())
    return redirect("meeting", meeting_id)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    return {} if meeting.state == State.DONE and not meeting.summary and meeting.bringer_id == member.pk else None


urlpatterns = [
    path("meetings/import", import_files, name="import"),
    path("meetings/<uuid:meeting_id>/notes/write", write_notes, name="write_notes"),
]
