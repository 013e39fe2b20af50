"""Turning spoken questions on and off."""

from meetings.core import access, lifecycle
from meetings.core.eligibility import settings_of
from meetings.features.spoken_questions.models import Listening
from meetings.models import Meeting, State
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic


def is_on(meeting: Meeting) -> bool:
    chosen = Listening.objects.filter(meeting=meeting).values_list("on", flat=True).first()
    if chosen is None and meeting.state in Meeting.OPEN and meeting.state != State.LIVE:
        return settings_of(meeting.agent).ask_aloud
    return bool(chosen)


def turn(member: Member, meeting: Meeting, on: bool) -> None:
    with atomic():
        meeting = lifecycle.lock(meeting.pk)
        access.require_bringer(member, meeting)
        if meeting.state not in Meeting.OPEN:
            raise Conflict("The meeting is over.")
        Listening.objects.update_or_create(meeting=meeting, defaults={"on": on})
        rows.update(meeting, followed=meeting.followed or on)
        audit.record(member, "meeting.ask_aloud", meeting.pk, on=on)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state == State.LIVE and settings_of(meeting.agent).ask_aloud:
        Listening.objects.get_or_create(meeting=meeting, defaults={"on": True})
        rows.update(meeting, followed=True)
