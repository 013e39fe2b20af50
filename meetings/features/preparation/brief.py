"""Tells the bringer about last time, privately, ten minutes before a meeting."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.buttons import Button
from meetings.core import booking, lifecycle
from meetings.features.digests import choices, sending
from meetings.features.preparation.last_time import last_time
from meetings.models import Meeting, State
from willow.outbox.jobs import job

AHEAD = timedelta(minutes=10)
# A meeting that is put off for longer than this gets its brief again.
FRESH = timedelta(hours=12)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state == State.SCHEDULED:
        send_brief.enqueue(meeting.pk, at=meeting.starts_at - AHEAD, owner=meeting.organization_id)


@job("meetings.send_brief", max_pause=60)
def send_brief(meeting_id: str) -> datetime | None:
    if not Meeting.objects.filter(pk=meeting_id, state__in=Meeting.OPEN).exists():
        return None
    meeting, now, key = lifecycle.read(meeting_id), timezone.now(), f"brief:{meeting_id}"
    member, agent = meeting.bringer, meeting.agent
    if now < meeting.starts_at - AHEAD:
        return meeting.starts_at - AHEAD
    has_one = member.notices.filter(subject=meeting_id, key=key, created_at__gt=now - FRESH)
    if not choices.subscription_of(member).briefs or has_one.exists():
        return None
    if not (found := last_time(meeting, sending.sendable_by(agent, member))) or not found.sections:
        return None
    name = f"“{meeting.title}”" if meeting.title else f"Your {meeting.get_service_display()} call"
    start = timezone.localtime(booking.own_start(meeting), member.zone)
    text = f"{name} starts at {start:%H:%M} ({member.time_zone}). {found}"
    buttons = [Button(label="Last time's notes", url=found.meeting.page_url), choices.turn_off_button("briefs")]
    sources = {meeting.pk, *found.sources}
    sent = sending.send(member, agent, text, sources, kind="brief", key=key, subject=meeting_id, buttons=buttons)
    return None if sent else now
