"""A Google account's primary calendar."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from triggers.calendar.events import Event
from triggers.calendar.following import ShownOccurrence
from triggers.calendar.reading.invites import first_link
from willow.outbox.jobs import Retry
from willow.text import one_line, storable

MAX_PAGES = 40


class GoogleCalendar:
    """`execute` runs one of the client library's requests, and returns None for what is gone."""

    def __init__(self, events: Any, execute: Callable[[Any], dict[str, Any] | None]) -> None:
        self.events, self.execute = events, execute

    def between(self, start: datetime, end: datetime) -> Iterator[ShownOccurrence]:
        window = {"timeMin": start.isoformat(), "timeMax": end.isoformat()}
        request = self.events.list(
            calendarId="primary", singleEvents=True, showHiddenInvitations=True, maxResults=2500, **window
        )
        for _ in range(MAX_PAGES):
            if (page := self.execute(request)) is None:
                break
            yield from filter(None, map(entry_of, page.get("items", [])))
            if not (request := self.events.list_next(request, page)):
                return
        raise Retry("Google Calendar's list of events could not be read to its end")

    def find(self, entry_id: str) -> ShownOccurrence | None:
        return entry_of(self.execute(self.events.get(calendarId="primary", eventId=entry_id)) or {})


def entry_of(item: dict[str, Any]) -> ShownOccurrence | None:
    if item.get("status", "cancelled") == "cancelled" or "iCalUID" not in item:
        return None
    points = item.get("conferenceData", {}).get("entryPoints", [])
    video = [point.get("uri", "") for point in points if point.get("entryPointType") == "video"]
    start, end = _time(item.get("start", {})), _time(item.get("end", {}))
    event = Event(
        uid=item["iCalUID"],
        sequence=item.get("sequence", 0),
        stamp=item["updated"],
        slot=_time(item.get("originalStartTime", {})),
        organizer=item.get("organizer", {}).get("email", "").lower(),
        title=one_line(storable(item.get("summary", "")))[:300],
        url=first_link([item.get("location", ""), *video, item.get("hangoutLink", ""), item.get("description", "")]),
    )
    return ShownOccurrence(item["id"], event.during(start, end), item.get("description", ""))


def _time(written: dict[str, str]) -> datetime | None:
    return datetime.fromisoformat(written["dateTime"]).astimezone(UTC) if "dateTime" in written else None
