from collections.abc import Callable
from uuid import UUID

import orjson
from django.http import HttpResponse
from django.utils import timezone

from meetings.core import access
from meetings.models import Meeting
from meetings.transcript import export
from meetings.transcript.lines import Said, as_data, lines_of
from web.views import PageRequest
from willow.errors import NotFound


def _json(meeting: Meeting, lines: list[Said]) -> str:
    chat = meeting.chat.filter(private=False).order_by("at", "pk").values("sender", "text", "at")
    document = {
        "id": meeting.pk,
        "title": meeting.title,
        "platform": meeting.service,
        "starts_at": timezone.localtime(meeting.starts_at),
        "summary": meeting.summary or None,
        "notes": meeting.notes,
        "transcript": as_data(lines),
        "chat": [{**line, "at": timezone.localtime(line["at"])} for line in chat],
    }
    return orjson.dumps(document, option=orjson.OPT_UTC_Z | orjson.OPT_INDENT_2).decode()


def _markdown(meeting: Meeting, lines: list[Said]) -> str:
    return export.markdown(meeting, lines, meeting.summary)


FORMATS: dict[str, tuple[Callable[[Meeting, list[Said]], str], str]] = {
    "md": (_markdown, export.FORMATS["md"][1]),
    "vtt": export.FORMATS["vtt"],
    "json": (_json, "application/json"),
}


def download(request: PageRequest, meeting_id: UUID, extension: str) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_read(request.user, meeting)
    if extension not in FORMATS:
        raise NotFound(f"Choose one of these formats: {', '.join(FORMATS)}.")
    if not access.may_read_notes(request.user, meeting):
        meeting.summary, meeting.notes = "", None
    write, content_type = FORMATS[extension]
    name = f"meeting-{timezone.localtime(meeting.starts_at):%Y-%m-%d-%H%M}.{extension}"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(write(meeting, lines_of(meeting)), content_type, headers=headers)
