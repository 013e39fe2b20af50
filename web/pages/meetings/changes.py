"""How things stand on an open meeting's page. Rendering it every second to find out would swamp the server.

The page holds a ticket that says how they stood when it was rendered. With that it opens a stream, which sends it new
lines, and tells it to fetch itself again when anything else has changed.
"""

import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

from cryptography.fernet import InvalidToken
from django.db import connection
from django.utils import timezone

from meetings.core.access import READERS
from meetings.features.watching.reading import by_id
from meetings.models import Meeting
from web.views import PageRequest
from willow import secrets
from willow.live import role
from willow.text import digest

ROUTE = "page"
TICKET_SECONDS = 60

MEETINGS = """
SELECT id, state, bringer_id, title, starts_at, muted, paused_until, instructions, reason,
       (SELECT "on" FROM aloud_listening WHERE meeting_id = meeting.id),
       (SELECT problem FROM advisors_budget WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM advisors_card WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM meetings_chatline WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM meetings_presence WHERE meeting_id = meeting.id),
       EXISTS (SELECT 1 FROM bridge_attachment WHERE meeting_id = meeting.id),
       (SELECT max(message.id) FROM meetings_request AS request JOIN agents_message AS message USING (session_id)
        WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM meetings_request AS request JOIN agents_turn AS turn USING (session_id)
        WHERE meeting_id = meeting.id AND turn.state IN ('queued', 'running', 'waiting')),
       (SELECT sum(CASE WHEN settled THEN 3 WHEN approval.state = 'open' THEN 1 ELSE 2 END)
        FROM meetings_bot AS bot JOIN agents_turn AS turn ON turn.session_id = chat_session_id
        JOIN tools_call AS call ON turn_id = turn.id JOIN tools_approval AS approval ON call_id = call.id
        WHERE meeting_id = meeting.id)
FROM meetings_meeting AS meeting WHERE id IN ({ids})
"""
MEMBERS = "SELECT id, password FROM orgs_member WHERE is_active AND id IN ({ids})"
SESSIONS = "SELECT session_key FROM django_session WHERE expire_date > %s AND session_key IN ({ids})"


@dataclass(frozen=True)
class Viewer:
    meeting: str
    member: str
    session: str


@dataclass(frozen=True)
class Standing:
    """Of someone who may still read the meeting."""

    password: str
    shown: tuple[object, ...]


def standings(viewers: Sequence[Viewer]) -> list[Standing | None]:
    meeting_ids, now = {each.meeting for each in viewers}, connection.ops.adapt_datetimefield_value(timezone.now())
    meetings, readers = by_id(MEETINGS, meeting_ids), by_id(READERS, meeting_ids)
    members = by_id(MEMBERS, {each.member for each in viewers})
    sessions = by_id(SESSIONS, {each.session for each in viewers}, now)

    def standing(viewer: Viewer) -> Standing | None:
        if not (viewer.meeting in meetings and viewer.member in members and viewer.session in sessions):
            return None
        _, bringer, *_ = shown = meetings[viewer.meeting]
        reads = getattr(bringer, "hex", bringer) == viewer.member or viewer.meeting + viewer.member in readers
        return Standing(members[viewer.member][0], shown) if reads else None

    return list(map(standing, viewers))


@dataclass(frozen=True)
class Ticket:
    """It is encrypted, since it names the session, which a script must not learn."""

    viewer: Viewer
    password: str  # both digests
    shown: str

    def sealed(self) -> str:
        # A subprotocol cannot hold padding.
        return secrets.encrypt([ROUTE, time.time() + TICKET_SECONDS, *astuple(self)]).rstrip("=")

    @classmethod
    def opened(cls, sealed: str) -> Self | None:
        try:
            purpose, expires_at, viewer, password, shown = secrets.decrypt(f"{sealed}==")
        except InvalidToken, ValueError, TypeError:
            return None
        return cls(Viewer(*viewer), password, shown) if purpose == ROUTE and time.time() < expires_at else None


def stream(request: PageRequest, meeting: Meeting) -> dict[str, str]:
    """Call it before reading what the page shows, so that a change in between is noticed."""
    role.need()
    url = request.META["willow.stream"] = role.address(ROUTE, meeting.pk)
    viewer = Viewer(meeting.pk.hex, request.user.pk.hex, request.session.session_key or "")
    if not role.is_served() or not (standing := standings([viewer])[0]):
        return {}
    # The caller read the meeting's own row earlier.
    shown = digest(*standing.shown) if standing.shown[0] == meeting.state else ""
    return {"url": url, "ticket": Ticket(viewer, digest(standing.password), shown).sealed()}
