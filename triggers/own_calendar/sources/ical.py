"""Reads two weeks out of a calendar file that may hold many years."""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

from triggers.calendar.events import Event
from triggers.calendar.reading.components import FOLD, Component, read_calendar
from triggers.calendar.reading.invites import attendees_of, event_reader
from triggers.calendar.schedule import Schedule
from triggers.own_calendar.entries import Answer, Entry, make_entry
from triggers.own_calendar.sources.base import MAX_ENTRIES, TOO_MANY, Lapsed
from willow.errors import Refusal
from willow.outbox.jobs import Retry
from willow.text import digest, one_line

MAX_CPU_SECONDS = 10
# Dates are compared as they are written, in any zone, and an event may last a day.
MARGIN = timedelta(days=2)
BEGIN, END = re.compile(rb"\nBEGIN:VEVENT", re.I), re.compile(rb"\nEND:VEVENT", re.I)
DATES = re.compile(rb"\n(DTSTART|RECURRENCE-ID|RRULE|RDATE)([;:][^\n]*)", re.I)
DAY, UNTIL = re.compile(rb":(\d{8})[^:]*$"), re.compile(rb"UNTIL=(\d{8})", re.I)
# Google writes the time of the download into DTSTAMP, and an attachment can be a whole file.
UNREAD = re.compile(rb"\n(?:DTSTAMP|ATTACH)[^\n]*", re.I)
ANSWERS = {"ACCEPTED": Answer.ACCEPTED, "TENTATIVE": Answer.TENTATIVE, "DECLINED": Answer.DECLINED}
# A schedule leaves out what has no link, and those are to be listed too.
NO_LINK = "-"
UNREADABLE = "Its dates cannot be read."

type Reader = Callable[[Component], Event]


class Excerpt:
    """The events that may touch a span of time, picked out without parsing the rest."""

    def __init__(self, data: bytes, start: datetime, end: datetime) -> None:
        self.start, self.end = start, end
        head, *events = BEGIN.split(FOLD.sub(b"", data))
        # Taking half a file for the whole would cancel the rest.
        if b"BEGIN:VCALENDAR" not in head.upper() or b"END:VCALENDAR" not in data[-1000:].upper():
            raise Retry("what it sent is not a whole iCal calendar")
        first, last = (f"{each:%Y%m%d}".encode() for each in (start - MARGIN, end + MARGIN))
        frame, self.events = [head], []
        for text in events:
            event, *after = END.split(text, 1)
            frame += [each for each in after if each.strip()]
            if _may_touch(event, first, last):
                self.events.append(UNREAD.sub(b"", event))
        self.frame = b"".join(frame)
        self.events.sort()  # Google's order changes from one download to the next
        self.digest = digest(self.frame, *self.events)

    def entries(self, owner: str) -> list[Entry]:
        deadline, by_uid = time.thread_time() + MAX_CPU_SECONDS, defaultdict(list)

        def keep_time() -> None:
            if time.thread_time() > deadline:
                raise Lapsed(f"It is over the limit of {MAX_CPU_SECONDS} seconds to read.")

        try:
            reader = event_reader(read_calendar(self.frame, "utf-8"), self.start)
            for text in self.events:
                keep_time()
                wrapped = b"BEGIN:VCALENDAR\nBEGIN:VEVENT%b\nEND:VEVENT\nEND:VCALENDAR" % text
                for component in read_calendar(wrapped, "utf-8").inside("VEVENT"):
                    by_uid[component.text("UID") or digest(text)].append(component)
        except Refusal as why:
            raise Lapsed(str(why)) from None
        entries: list[Entry] = []
        for uid, components in by_uid.items():
            if len(components) > MAX_ENTRIES:  # each occurrence is held against every change to its series
                raise Lapsed(TOO_MANY)
            read = []
            for each in components:
                keep_time()
                read.append((_event(uid, each, reader, self.start), each))
            for entry in self._occurrences(read, owner):
                keep_time()
                entries.append(entry)
            if len(entries) > MAX_ENTRIES:
                raise Lapsed(TOO_MANY)
        return entries

    def _occurrences(self, read: list[tuple[Event, Component]], owner: str) -> Iterator[Entry]:
        parts = {event.slot: (event, each) for event, each in sorted(read, key=lambda pair: pair[0].rank)}
        whole, series = parts.get(None, (None, None))
        if whole and whole.cancelled:
            return
        if whole and not whole.url:
            parts[None] = whole.model_copy(update={"url": NO_LINK}), parts[None][1]
        schedule = Schedule(event if whole else _with_link(event) for event, _ in parts.values())
        try:
            within = takewhile(lambda each: each.start < self.end, schedule.upcoming(self.start))
            occurrences = list(islice(within, MAX_ENTRIES + 1))
        except Refusal, OverflowError:
            occurrences = []
        for each in occurrences:
            onwards = (
                slot for slot, (part, _) in parts.items() if slot and part.onwards and slot <= (each.slot or slot)
            )
            event, component = parts.get(each.slot) or parts[max(onwards, default=None)]
            shown = {"slot": each.slot, "start": each.start, "length": each.end - each.start}
            event = event.model_copy(update={**shown, "url": each.url.removeprefix(NO_LINK)})
            yield _entry(event, component, series or component, owner, each.start)
        for event, component in parts.values():
            if not event.start and not event.cancelled and (day := self._day(event, component)):
                event = event.model_copy(update={"url": "", "why_no_start": event.why_no_start.partition(" Choose")[0]})
                yield _entry(event, component, component, owner, day)

    def _day(self, event: Event, component: Component) -> datetime | None:
        """When to list an event that has no time. Of a series, only one with a link is worth a line."""
        try:
            day = datetime.strptime(component.text("DTSTART")[:8], "%Y%m%d").replace(tzinfo=UTC)
        except ValueError:
            return None
        today = self.start.replace(hour=0, minute=0, second=0, microsecond=0)
        if component.first("RRULE") and event.url not in ("", NO_LINK):
            day = max(day, today)
        return day if today <= day < self.end else None


def _may_touch(event: bytes, first: bytes, last: bytes) -> bool:
    for name, rest in DATES.findall(event):
        match name.upper():
            case b"RRULE":
                if not (until := UNTIL.search(rest)) or until[1] >= first:
                    return True
            case b"RDATE":
                return True
            case _:
                if b"THISANDFUTURE" in rest.upper() or ((day := DAY.search(rest)) and first <= day[1] <= last):
                    return True
    return False


def _event(uid: str, component: Component, reader: Reader, now: datetime) -> Event:
    try:
        event = reader(component)
    except Refusal, ValueError, OverflowError:
        # It names no occurrence that can be trusted, so it stands for its whole event, which is then not joined.
        title = one_line(component.text("SUMMARY"))[:300]
        return Event(uid=uid, sequence=10**18, stamp=now, title=title, why_no_start=UNREADABLE)
    # Outlook keeps a cancelled meeting, under this title, until its guest removes it.
    is_cancelled = event.cancelled or bool(re.match("Cancell?ed: ", event.title))
    return event.model_copy(update={"uid": uid, "cancelled": is_cancelled})


def _with_link(event: Event) -> Event:
    return event.model_copy(update={"url": event.url or NO_LINK})


def _entry(event: Event, component: Component, series: Component, owner: str, day: datetime) -> Entry:
    attendees = attendees_of(component)
    mine = attendees.get(owner)
    answer = ANSWERS.get(mine.parameter("PARTSTAT").upper(), Answer.UNANSWERED) if mine else Answer.UNKNOWN
    if event.organizer == owner and answer in (Answer.ACCEPTED, Answer.UNKNOWN):
        answer = Answer.ORGANIZED
    people = {who for who, each in attendees.items() if each.parameter("CUTYPE").upper() not in ("ROOM", "RESOURCE")}
    return make_entry(
        event,
        day=day,
        answer=answer,
        private=any(each.text("CLASS").upper() not in ("", "PUBLIC") for each in (component, series)),
        guests=(each for each in (people | {event.organizer}) - {owner} if not each.endswith(".calendar.google.com")),
    )
