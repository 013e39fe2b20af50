"""`willow explain invite`."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from django.utils import timezone

from meetings.core.booking import read_link
from triggers.calendar.events import Invite
from triggers.calendar.reading.invites import read_invite
from triggers.calendar.schedule import Schedule
from triggers.email.reading.body import Body
from triggers.email.reading.headers import MAX_BYTES, Mail
from willow.errors import Refusal

# A calendar file alone says nothing of when it was sent.
EVER = datetime(1970, 1, 3, tzinfo=UTC)


def explain_files(files: Sequence[str]) -> Iterator[dict[str, Any]]:
    if not files:
        raise Refusal("Name one or more .eml or .ics files.")
    for name in files:
        try:
            with Path(name).open("rb") as file:
                yield explain(file.read(MAX_BYTES + 1))
        except OSError as error:
            yield {"error": f"{name}: {error.strerror}."}
        except Refusal as why:
            yield {"error": f"{name}: {why}"}


def explain(data: bytes) -> dict[str, Any]:
    """What this one message says, as of when it was sent."""
    if data.lstrip(b"\xef\xbb\xbf\r\n\t ")[:15].upper() == b"BEGIN:VCALENDAR":
        invite = read_invite(data, sent=EVER)
        return _meaning(invite, min(invite.main.stamp, timezone.now()))
    mail = Mail(data.removeprefix(b"\xef\xbb\xbf"))
    if not (mailed := Body(mail).invite()):
        return _ignored("It holds no invitation.")
    if mail.must_go_unanswered:
        return _ignored("It is a bounce, an automatic reply or a list's mail.")
    return _meaning(mailed, mail.date or min(mailed.main.stamp, timezone.now()))


def _meaning(invite: Invite, as_of: datetime) -> dict[str, Any]:
    if invite.is_an_answer:
        return _ignored(f"It is a guest's {invite.method}, which changes nothing.")
    event, schedule = invite.main, Schedule(invite.events)
    about = {"uid": event.uid, "sequence": event.sequence, "recurrence_id": event.slot}
    about["organizer"] = event.organizer or None
    if event.cancelled:
        return {"action": "cancel", **about}
    if not (upcoming := list(islice(schedule.upcoming(as_of), 3))):
        return _ignored(schedule.why_nothing(as_of))
    link = read_link(upcoming[0].url)
    meaning = {
        "action": "schedule",
        **about,
        "start": upcoming[0].start,
        "platform": link.service.value,
        "url": link.url,
    }
    if event.slot is None:
        meaning["recurring"] = event.recurring
    if event.recurring:
        meaning["occurrences"] = [each.start for each in upcoming]
    return meaning


def _ignored(reason: str) -> dict[str, Any]:
    return {"action": "ignore", "why": reason}
