"""Turning spoken questions on and off, and whose they may be."""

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
        settings = settings_of(meeting.agent)
        return settings.ask_aloud or settings.speak
    return bool(chosen)


def is_voiced(meeting: Meeting) -> bool:
    return Listening.objects.filter(meeting=meeting, voiced=True).exists()


def stands_in(meeting: Meeting) -> bool:
    """What the bringer has opened to the room is a stand-in's objective. Without one, or a voice, it is none."""
    if not (meeting.followed and meeting.room_brief):
        return False
    chosen = Listening.objects.filter(meeting=meeting, stands_in_for=meeting.bringer_id)
    return chosen.exists() and settings_of(meeting.agent).speak


def stand_in(locked: Meeting, on: bool) -> None:
    if on:
        Listening.objects.update_or_create(meeting=locked, defaults={"on": True, "stands_in_for": locked.bringer})
        rows.update(locked, followed=True)
    else:
        Listening.objects.filter(meeting=locked).update(stands_in_for=None)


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
    if meeting.state == State.LIVE and ((settings := settings_of(meeting.agent)).ask_aloud or settings.speak):
        voiced = {"voiced": settings.speak}
        Listening.objects.update_or_create(meeting=meeting, defaults=voiced, create_defaults={"on": True, **voiced})
        rows.update(meeting, followed=True)
