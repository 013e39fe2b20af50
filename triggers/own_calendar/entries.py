"""One occurrence in a member's calendar, whichever kind of calendar it came from."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, TypeAdapter

from triggers.calendar.events import Event
from triggers.calendar.versions import key_of
from willow.text import digest, storable

AHEAD = timedelta(days=14)
# An event that has just ended is still read, so that one which was cut short is not taken for cancelled.
BEHIND = timedelta(hours=1)


class Answer(StrEnum):
    ORGANIZED = "organized"
    ACCEPTED = "accepted"
    TENTATIVE = "tentative"
    DECLINED = "declined"
    UNANSWERED = "unanswered"
    UNKNOWN = "unknown"


class Entry(BaseModel):
    # Digests, which are the same in every guest's calendar: of this occurrence, and of its event or series.
    key: str
    event: str
    recurring: bool
    title: str
    url: str
    start: datetime
    end: datetime
    # With this, `start` only gives the day.
    why_no_start: str
    answer: Answer
    private: bool
    guests: list[str]
    # Whether the calendar shows all who are invited, and whether one is from outside; None if that cannot be told.
    all_shown: bool
    external: bool | None = None


Entries = TypeAdapter(list[Entry])


def occurrence_key(event: str, slot: datetime | None) -> str:
    return digest(event, slot)


def make_entry(
    event: Event, *, day: datetime, answer: Answer, private: bool, guests: Iterable[str], all_shown: bool = True
) -> Entry:
    """`day` places an event that has no time. `guests` are the people other than the calendar's owner."""
    key = key_of(event.uid)
    return Entry(
        key=occurrence_key(key, event.slot if event.start else day),
        event=key,
        recurring=bool(event.slot or event.recurring),
        title=event.title,
        url=event.url,
        start=event.start or day,
        end=event.start + event.length if event.start else day + timedelta(days=1),
        why_no_start=event.why_no_start,
        answer=answer,
        private=private,
        all_shown=all_shown,
        guests=sorted({storable(each).lower()[:254] for each in guests if "@" in each}),
    )
