"""What an invitation says, whichever calendar wrote it."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import BaseModel, ConfigDict

USUAL_LENGTH = timedelta(hours=1)
MAX_LENGTH = timedelta(days=1)
EXCHANGE_ID = re.compile(r"040000008200E00074C5B7101A82E008(?:[0-9A-F]{2}){24,}", re.I)
FOREIGN_UID = b"vCal-Uid\x01\x00\x00\x00"

ALL_DAY = "It is an all-day event, so it has no time to join at."
NO_LINK = "It has no Zoom, Google Meet or Teams link. Add one to the event's location."
OVER = "It is in the past."


class Event(BaseModel):
    """One version of a single event, of a series, or of one of a series' occurrences. Times are in UTC."""

    model_config = ConfigDict(frozen=True)

    uid: str
    sequence: int = 0
    stamp: datetime
    # The original start of the one occurrence that it is about, and whether it also covers the later ones.
    slot: datetime | None = None
    onwards: bool = False
    cancelled: bool = False
    organizer: str = ""
    title: str = ""
    private: bool = False
    url: str = ""
    start: datetime | None = None
    why_no_start: str = ""
    length: timedelta = USUAL_LENGTH
    # An IANA name or a whole VTIMEZONE. A series keeps its wall time in this zone.
    zone: str = "UTC"
    rule: str = ""
    added: tuple[datetime, ...] = ()
    removed: frozenset[datetime] = frozenset()

    @property
    def recurring(self) -> bool:
        return bool(self.rule or self.added)

    @property
    def rank(self) -> tuple[int, datetime, bool]:
        return self.sequence, self.stamp, self.cancelled

    def during(self, start: datetime | None, end: datetime | None) -> Event:
        """With no times it lasts all day."""
        if not start or not end:
            return self.model_copy(update={"why_no_start": ALL_DAY})
        return self.model_copy(
            update={"start": start, "length": min(end - start, MAX_LENGTH) if end > start else USUAL_LENGTH}
        )


@dataclass(frozen=True)
class Invite:
    """A calendar file: the events of one UID."""

    method: str
    events: list[Event]
    # Those invited to any of its events, and those invited to all of them.
    guests: frozenset[str]
    attendees: frozenset[str]
    rooms: frozenset[str]
    # Where answers go. iCloud puts a relay here, and the organizer's own address beside it.
    answer_to: str
    delegate: str

    @property
    def main(self) -> Event:
        return next((event for event in self.events if event.slot is None), self.events[0])

    @property
    def is_an_answer(self) -> bool:
        """A guest's reply or proposal, which changes nothing."""
        return self.method not in ("REQUEST", "PUBLISH", "CANCEL")


def plain_uid(uid: str) -> str:
    """Exchange wraps other calendars' UIDs, and writes an occurrence's date into its own."""
    if not EXCHANGE_ID.fullmatch(uid):
        return uid
    rest = bytes.fromhex(uid)[40:]
    if rest.startswith(FOREIGN_UID):
        return rest.removeprefix(FOREIGN_UID).rstrip(b"\0").decode(errors="replace")
    return f"{uid[:32]}00000000{uid[40:]}".upper()
