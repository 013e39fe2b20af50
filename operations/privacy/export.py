"""Everything that Willow holds of one member, as a ZIP file for them."""

import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

import orjson
from django.apps import apps
from django.db.models import Model
from django.http import FileResponse

from meetings.models import Meeting
from meetings.transcript import export
from meetings.transcript.lines import as_data, lines_of
from willow.orgs import audit
from willow.orgs.models import Member

# A file's name: its table, the way from there to the member, and the columns. None of these holds a secret.
TABLES = {
    "profile": ("orgs.Member", "pk", "id email name role time_zone created_at last_login"),
    "api-keys": ("orgs.ApiKey", "member", "name ending created_at"),
    "assistants": ("orgs.Assistant", "member", "name created_at renewed_at"),
    "audit-log": ("orgs.AuditEntry", "actor", "at action subject detail"),
    "agents": ("agents.Agent", "owner", "name slug platform access instructions deleted created_at"),
    "conversations": ("agents.Session", "member", "id agent__name trigger created_at"),
    "messages": ("agents.Message", "member", "session_id created_at role author_name text"),
    "inbox": ("agents.Notice", "member", "created_at agent__name text"),
    "memory": ("tools.Note", "member", "agent__name text"),
    "tool-accounts": ("tools.Credential", "member", "connection__name"),
    "approvals": ("tools.Approval", "member", "call__name reason state"),
    "requests": ("meetings.Request", "member", "meeting_id created_at brief"),
    "shared-with-you": ("meetings.Meeting_readers", "member", "meeting_id meeting__title meeting__starts_at"),
    "teams": ("meetings.Team_members", "member", "team__name"),
    "teams-asked-to-join": ("meetings.Team_waiting", "member", "team__name"),
    "standing-choices": ("meetings.StandingChoice", "member", "team__name calls made_at"),
    "series-templates": ("meetings.Series", "bringer", "key template"),
    "plans": ("preparation.Plan", "bringer", "meeting_id series_name agenda minutes people event_people"),
    "series-agendas": ("preparation.SeriesTiming", "bringer", "key agenda minutes keep_time"),
    "series-opened": ("preparation.OpenSeries", "bringer", "key"),
    "action-items": ("actions.Item", "meeting__bringer", "meeting_id state content"),
    "reminders": ("reminders.Reminder", "member", "item__meeting_id due_on declined"),
    "digests": ("digests.Subscription", "member", "briefs reminders"),
    "steps": ("steps.Step", "member", "text template series"),
    "advisors": ("advisors.Advisor", "session__member", "meeting_id name instructions"),
    "advice": ("advisors.Card", "meeting__bringer", "meeting_id advisor kind text why"),
    "webhooks": ("outgoing.Endpoint", "member", "id events"),
    "calendars": ("own_calendar.Calendar", "member", "kind name join agent__name connected_at entries"),
    "calendar-switches": ("own_calendar.Switch", "member", "event on language"),
}
MEETING = "id title service state reason starts_at ended_at room_brief instructions summary notes left_out"
# How many rows are in memory at a time.
CHUNK = 100


def _json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z | orjson.OPT_INDENT_2)


def table_of(label: str) -> type[Model]:
    return next(each for each in apps.get_models(include_auto_created=True) if each._meta.label == label)


def export_of(member: Member) -> FileResponse:
    """Only ever for the member themselves: it holds their private meetings. The file has no name on the disk."""
    audit.record(member, "member.exported", member.pk)
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, (label, way, columns) in TABLES.items():
                rows = table_of(label)._base_manager.filter(**{way: member.pk}).order_by("pk")
                _add_table(archive, name, rows.values(*columns.split()).iterator(CHUNK))
            meetings = member.brought_meetings.filter(deleted=False).defer("url").order_by("starts_at")
            for meeting in meetings.iterator(CHUNK):
                _add_meeting(archive, meeting)
        file.seek(0)
        on_failure.pop_all()  # the response closes it
    return FileResponse(file, as_attachment=True, filename="willow-export.zip", content_type="application/zip")


def _add_table(archive: zipfile.ZipFile, name: str, rows: Iterable[object]) -> None:
    with archive.open(f"{name}.json", "w", force_zip64=True) as file:
        file.write(b"[")
        for number, row in enumerate(rows):
            file.write((b",\n" if number else b"\n") + _json(row))
        file.write(b"\n]")


def _add_meeting(archive: zipfile.ZipFile, meeting: Meeting) -> None:
    name, lines = f"meetings/{meeting.starts_at:%Y-%m-%d}-{meeting.pk}", lines_of(meeting)
    chat = meeting.chat.filter(private=False).order_by("at", "pk").values("sender", "text", "at")
    whole: dict[str, Any] = {field: getattr(meeting, field) for field in MEETING.split()}
    archive.writestr(f"{name}.json", _json(whole | {"transcript": as_data(lines), "chat": list(chat)}))
    archive.writestr(f"{name}.md", export.markdown(meeting, lines, meeting.summary))
