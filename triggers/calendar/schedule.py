"""When an event takes place, given the standing version of each of its parts."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, takewhile

from triggers.calendar.events import NO_LINK, OVER, Event
from triggers.calendar.reading.rules import expand
from triggers.calendar.reading.zones import load_zone


@dataclass(frozen=True)
class Occurrence:
    slot: datetime | None  # its original start in a series; None for a single event
    start: datetime
    end: datetime
    url: str
    title: str
    private: bool


class Schedule:
    def __init__(self, events: Iterable[Event]) -> None:
        by_slot = {event.slot: event for event in events}
        self.whole = by_slot.pop(None, None)
        self.changes = self._outliving({slot: event for slot, event in by_slot.items() if slot})
        self._onwards = sorted((slot for slot, event in self.changes.items() if event.onwards), reverse=True)

    @property
    def recurring(self) -> bool:
        return bool(self.whole and self.whole.recurring)

    def upcoming(self, now: datetime) -> Iterator[Occurrence]:
        """Those that have a link and are not over, by their start. It may never end."""
        changed = filter(None, (self._occurrence(slot, event) for slot, event in self.changes.items()))
        merged = heapq.merge(sorted(changed, key=_start), self._unchanged(now), key=_start)
        return (each for each in merged if each.end > now and each.url)

    def why_nothing(self, now: datetime) -> str:
        """For a schedule with nothing upcoming."""
        event = self.whole or next(iter(self.changes.values()), None)
        if not event or event.cancelled:
            return "It was cancelled."
        if event.start and not event.url and (event.recurring or event.start + event.length > now):
            return NO_LINK
        return event.why_no_start or OVER

    def is_cancelled(self, slot: datetime | None) -> bool:
        """Whether someone called it off, as opposed to moving the series from under it."""
        if slot and (event := self.changes.get(slot) or self._change_onwards(slot)):
            return event.cancelled
        return bool(self.whole and (self.whole.cancelled or slot in self.whole.removed))

    def has_slot(self, slot: datetime) -> bool:
        return next((each for each in self._slots(slot) if each >= slot), None) == slot

    def _outliving(self, changes: dict[datetime, Event]) -> dict[datetime, Event]:
        """A change to one occurrence goes when a later version of the series no longer has that occurrence."""
        if not (whole := self.whole):
            return changes
        if whole.cancelled:
            return {slot: change for slot, change in changes.items() if change.rank > whole.rank}
        if not whole.recurring:
            return {}
        gone = {slot for slot, change in changes.items() if change.stamp < whole.stamp and not change.cancelled}
        if gone:
            last = max(gone)
            remaining = set(takewhile(lambda slot: slot <= last, self._slots(min(gone))))
            gone -= remaining
        return {slot: change for slot, change in changes.items() if slot not in gone}

    def _slots(self, since: datetime) -> Iterator[datetime]:
        if not (whole := self.whole) or not whole.start or not whole.recurring:
            return iter(())
        ruled = expand(whole.rule, whole.start, load_zone(whole.zone), since) if whole.rule else [whole.start]
        return (slot for slot, _ in groupby(heapq.merge(ruled, whole.added)) if slot not in whole.removed)

    def _unchanged(self, now: datetime) -> Iterator[Occurrence]:
        if not (whole := self.whole):
            return
        if not whole.recurring:
            yield from filter(None, [self._occurrence(None, whole)])
        put_off = [event.start - slot for slot in self._onwards if (event := self.changes[slot]).start]
        for slot in self._slots(now - whole.length - max([timedelta(), *put_off])):
            model = self._change_onwards(slot) or whole
            if not model.start or not (model.url or whole.url):
                if not self._onwards or slot >= self._onwards[0]:
                    return
            elif slot not in self.changes:
                start = _moved_alike(slot, model, whole.zone)
                yield Occurrence(
                    slot,
                    start,
                    start + model.length,
                    model.url or whole.url,
                    model.title,
                    model.private or whole.private,
                )

    def _change_onwards(self, slot: datetime) -> Event | None:
        return next((self.changes[since] for since in self._onwards if since <= slot), None)

    def _occurrence(self, slot: datetime | None, event: Event) -> Occurrence | None:
        if event.cancelled or not event.start:
            return None
        if slot and (later := self._change_onwards(slot)) and later.cancelled and later.rank > event.rank:
            return None
        whole = self.whole or event
        return Occurrence(
            slot,
            event.start,
            event.start + event.length,
            event.url or whole.url,
            event.title,
            event.private or whole.private,
        )


def _start(occurrence: Occurrence) -> datetime:
    return occurrence.start


def _moved_alike(slot: datetime, change: Event, zone_name: str) -> datetime:
    """Moves a slot by as much, on the wall clock, as "this and following" moved its own."""
    if not change.slot or not change.start:
        return slot
    zone = load_zone(zone_name)
    return (slot.astimezone(zone) + (change.start.astimezone(zone) - change.slot.astimezone(zone))).astimezone(UTC)
