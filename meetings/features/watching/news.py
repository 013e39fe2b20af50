"""Tells a meeting's watchers to look. Apart from them, since only the `live` role loads WebSockets."""

from uuid import UUID

from meetings.models import Meeting
from willow.live.nudges import nudge


def follow(meeting_id: UUID) -> None:
    """From now on, each of its lines is announced."""
    Meeting.objects.filter(pk=meeting_id, followed=False).update(followed=True)


def topic(meeting_id: UUID) -> str:
    return f"meeting:{meeting_id.hex}"


def announce(meeting_id: UUID, **_: object) -> None:
    nudge(topic(meeting_id))
