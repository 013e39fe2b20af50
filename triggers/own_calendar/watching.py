"""Reads each calendar again and again. Nearly every look finds no change, and costs one small request."""

import logging
import random
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.buttons import Button
from agents.messages import notify
from triggers.own_calendar.entries import AHEAD, BEHIND, Entries
from triggers.own_calendar.models import Calendar, watch_job
from triggers.own_calendar.rules import place_guests
from triggers.own_calendar.sources.base import MAX_ENTRIES, TOO_MANY, Lapsed, sources
from willow.outbox import rows
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

# Spread out, so that calendars which fall due together do not stay together.
EVERY_SECONDS = (75, 95)
# The two weeks move on this often.
LIST_EVERY = timedelta(hours=1)
PATIENCE = timedelta(hours=1)
WHEN_DEAD = timedelta(minutes=15)

log = logging.getLogger(__name__)


@watch_job
def watch_own_calendar(calendar_id: str) -> datetime | None:
    if not (calendar := Calendar.objects.defer("entries").filter(pk=UUID(calendar_id)).first()):
        return None
    now, grant = timezone.now(), dict(calendar.grant)
    pause = timedelta(seconds=random.uniform(*EVERY_SECONDS))
    try:
        changes = look(calendar, now)
    except (Lapsed, Retry) as why:
        since = calendar.failing_since or now
        changes = {"failing_since": since}
        if isinstance(why, Retry):
            pause = max(pause, timedelta(seconds=why.seconds or 0))
        if now >= since + PATIENCE:
            pause = max(pause, WHEN_DEAD)
        if not calendar.problem and (isinstance(why, Lapsed) or now >= since + PATIENCE):
            problem = str(why) if isinstance(why, Lapsed) else f"For an hour it could not be read: {why}."
            changes |= {"problem": problem, "entries": [], "cursor": {}}
    if calendar.grant != grant:
        changes["grant"] = calendar.grant
    if changes:
        _store(calendar, changes)
    return now + pause


def look(calendar: Calendar, now: datetime) -> dict[str, object]:
    """The fields that have changed. It may renew `calendar.grant`."""
    anew = not calendar.cursor or now >= calendar.listed_at + LIST_EVERY
    at = now if anew else calendar.listed_at
    try:
        listing = sources[calendar.kind].read(calendar, at - BEHIND, at + AHEAD, {} if anew else calendar.cursor)
    except Lapsed, Retry:
        raise
    except Exception:  # it must lapse all the same, or its bookings would outlive their events
        log.exception("Calendar %s could not be read", calendar.pk)
        raise Retry("Willow could not make sense of what was sent") from None
    changes: dict[str, object] = {"failing_since": None, "problem": ""} if calendar.failing_since else {}
    if not listing:
        return changes
    if len(listing.entries) > MAX_ENTRIES:
        raise Lapsed(TOO_MANY)
    entries = sorted(listing.entries, key=lambda each: (each.start, each.key))
    place_guests(entries, calendar.member)
    stored = Entries.dump_python(entries, mode="json", exclude_defaults=True)
    return changes | {"entries": stored, "cursor": listing.cursor, "listed_at": at}


def _store(calendar: Calendar, changes: dict[str, object]) -> None:
    had_lapsed = bool(calendar.problem)
    with atomic():
        if not rows.update(calendar, {"connected_at": (calendar.connected_at,)}, **changes):
            return  # it was disconnected, or connected anew, meanwhile
        if "entries" in changes:
            calendar.review()
        if bool(calendar.problem) != had_lapsed:
            _tell(calendar)


def _tell(calendar: Calendar) -> None:
    if calendar.problem:
        text = (
            f"I can no longer read your calendar ({calendar.name}). {calendar.problem} "
            "Until I can, I won't join its meetings."
        )
        button = Button(label="Calendars", url=f"{settings.BASE_URL}/settings/calendars")
    else:
        text = f"I can read your calendar ({calendar.name}) again, and will join its meetings as before."
        button = Button(label="Upcoming", url=calendar.page_url)
    notify(calendar.member, calendar.agent, text, key=f"calendar:{calendar.pk}", buttons=[button])
