"""A Microsoft 365 account's calendar. It reads the plain view, since a delta's occurrences carry no link."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Protocol
from urllib.parse import quote, urlencode

from triggers.calendar.events import Event
from triggers.calendar.following import ANY_SEQUENCE, ShownOccurrence
from triggers.calendar.reading.invites import first_link
from willow.outbox.jobs import Retry
from willow.text import one_line, storable

MAX_PAGES = 100
FIELDS = (
    "iCalUId,type,subject,start,end,originalStart,isAllDay,isCancelled,lastModifiedDateTime,"
    "organizer,location,onlineMeeting,body"
)


class Graph(Protocol):
    def read(self, path: str) -> dict[str, Any] | None:
        """A path under the account, or a link that Graph gave. None for what is gone."""


class MicrosoftCalendar:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def between(self, start: datetime, end: datetime) -> Iterator[ShownOccurrence]:
        return map(entry_of, self.items(start, end, FIELDS))

    def items(self, start: datetime, end: datetime, fields: str) -> Iterator[dict[str, Any]]:
        query = {"startDateTime": start.isoformat(), "endDateTime": end.isoformat(), "$select": fields, "$top": 100}
        link = f"/calendarView?{urlencode(query)}"
        for _ in range(MAX_PAGES):
            if (page := self.graph.read(link)) is None:
                break
            yield from page.get("value", [])
            if not (link := page.get("@odata.nextLink", "")):
                return
        raise Retry("Microsoft's list of events could not be read to its end")

    def find(self, entry_id: str) -> ShownOccurrence | None:
        item = self.graph.read(f"/events/{quote(entry_id, safe='')}?$select={FIELDS}")
        return entry_of(item) if item else None


def entry_of(item: dict[str, Any]) -> ShownOccurrence:
    places = [("location", "displayName"), ("onlineMeeting", "joinUrl"), ("body", "content")]
    in_series = item.get("type") in ("occurrence", "exception")
    event = Event(
        uid=item.get("iCalUId") or "",
        sequence=ANY_SEQUENCE,
        stamp=item["lastModifiedDateTime"],
        slot=_time(item.get("originalStart") or item["start"]["dateTime"]) if in_series else None,
        cancelled=bool(item.get("isCancelled")),
        organizer=((item.get("organizer") or {}).get("emailAddress", {}).get("address") or "").lower(),
        title=one_line(storable(item.get("subject") or ""))[:300],
        url=first_link((item.get(outer) or {}).get(inner) or "" for outer, inner in places),
    )
    start, end = (None if item.get("isAllDay") else _time(item[name]["dateTime"]) for name in ("start", "end"))
    return ShownOccurrence(item["id"], event.during(start, end), (item.get("body") or {}).get("content") or "")


def _time(text: str) -> datetime:
    """Graph writes UTC, mostly without saying so."""
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
