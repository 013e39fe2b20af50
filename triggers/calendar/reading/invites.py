"""Reads a calendar file as an invitation."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, time, timedelta
from functools import cache, partial
from itertools import islice

from meetings.text.links import find_link
from triggers.calendar.events import ALL_DAY, MAX_LENGTH, USUAL_LENGTH, Event, Invite
from triggers.calendar.reading.components import Component, Property, read_calendar
from triggers.calendar.reading.rules import expand
from triggers.calendar.reading.zones import find_zone, load_zone
from willow.errors import Refusal
from willow.text import one_line

MAX_EVENTS = 500
MAX_DATES = 2000
MAX_ZONES = 10
YEARS = range(1970, 2200)
CONFERENCE = re.compile(r"CONFERENCE|X-.*(CONFERENCE(-URL)?|MEETINGURL|ONLINEMEETINGEXTERNALLINK|JOIN-?URL)")
FLOATING = "Its time names no time zone, so I can't tell when it is. Choose one and send it again."

type Zones = Callable[[str], str]


def read_invite(data: bytes, *, sent: datetime, charset: str = "utf-8", bodies: Iterable[str] = ()) -> Invite:
    """`bodies` are the texts of the mail that carried it, where a link is looked for last."""
    calendar = read_calendar(data, charset)
    components = calendar.inside("VEVENT")
    if not components or not components[0].text("UID"):
        raise Refusal("Its calendar file holds no event.")
    if len({each.text("UID") for each in components}) > 1:
        raise Refusal("Its calendar file holds several events. Send them one at a time.")
    dates = sum(each.value.count(",") + 1 for one in components for each in one.all("EXDATE") + one.all("RDATE"))
    if len(components) > MAX_EVENTS or dates > MAX_DATES or len(calendar.inside("VTIMEZONE")) > MAX_ZONES:
        raise Refusal(
            f"It is over the limit of {MAX_EVENTS} changed occurrences, {MAX_DATES:,} dates or {MAX_ZONES} time zones."
        )
    method, zones = calendar.text("METHOD").upper() or "PUBLISH", cache(partial(_zone_named, calendar))
    try:
        versions = [_event(each, method, zones, sent) for each in components]
    except ValueError, OverflowError:
        raise Refusal("One of its dates or numbers cannot be read.") from None
    # Of two about the same occurrence the higher rank stands, and then the later in the file.
    standing = {event.slot: event for event in sorted(versions, key=lambda event: event.rank)}
    events = [event for event in versions if standing[event.slot] is event]
    if not any(event.url or event.cancelled for event in events) and (url := first_link(bodies)):
        events = [event.model_copy(update={"url": url}) for event in events]
    guests = [guest for each in components for guest in each.all("ATTENDEE")]
    organizer = components[0].first("ORGANIZER") or Property("", {})
    return Invite(
        method,
        events,
        guests=frozenset(map(_address, guests)),
        attendees=frozenset.intersection(*(frozenset(map(_address, each.all("ATTENDEE"))) for each in components)),
        rooms=frozenset(_address(each) for each in guests if each.parameter("CUTYPE").upper() in ("ROOM", "RESOURCE")),
        answer_to=_without_scheme(organizer.value),
        delegate=_without_scheme(organizer.parameter("SENT-BY")).lower(),
    )


def first_link(texts: Iterable[str]) -> str:
    return next((link.url for link in map(find_link, texts) if link), "")


def event_reader(calendar: Component, now: datetime) -> Callable[[Component], Event]:
    """For the events of a whole published calendar, whose zones are in `calendar`."""
    return partial(_event, method="PUBLISH", zones=cache(partial(_zone_named, calendar)), sent=now)


def attendees_of(component: Component) -> dict[str, Property]:
    return {_address(each): each for each in component.all("ATTENDEE")}


def _event(component: Component, method: str, zones: Zones, sent: datetime) -> Event:
    slot, stamp, organizer = map(component.first, ("RECURRENCE-ID", "DTSTAMP", "ORGANIZER"))
    event = Event(
        uid=component.text("UID")[:1000],
        sequence=int(component.text("SEQUENCE")[:18] or 0),
        stamp=_moment(stamp.value, lambda: "UTC") if stamp else sent,
        slot=_moment(slot.value, partial(zones, _tzid(slot, component))) if slot else None,
        onwards=bool(slot and slot.parameter("RANGE").upper() == "THISANDFUTURE"),
        cancelled=method == "CANCEL" or component.text("STATUS").upper() == "CANCELLED",
        organizer=_address(organizer) if organizer else "",
    )
    if event.cancelled:
        return event
    conferences = [name for name in component.properties if CONFERENCE.fullmatch(name)]
    places = ("LOCATION", *conferences, "URL", "DESCRIPTION", "X-ALT-DESC")
    details = {
        "title": one_line(component.text("SUMMARY"))[:300],
        "private": component.text("CLASS").upper() not in ("", "PUBLIC"),
        "url": first_link(each.value for name in places for each in component.all(name)),
    }
    try:
        return event.model_copy(update=details | _times(component, zones, in_series=bool(slot)))
    except Refusal as why:
        return event.model_copy(update=details | {"why_no_start": str(why)})


def _times(component: Component, zones: Zones, *, in_series: bool) -> dict[str, object]:
    from icalendar import vDuration

    if not (written := component.first("DTSTART")):
        raise Refusal("It has no start time.")
    if "T" not in written.value or component.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE":
        raise Refusal(ALL_DAY)
    zone = "UTC" if written.value.endswith("Z") else zones(written.parameter("TZID"))
    start = _moment(written.value, lambda: zone)
    wall = start.astimezone(load_zone(zone)).time()

    def moments(name: str) -> list[datetime]:
        return sorted(
            _moment(value.partition("/")[0], partial(zones, tzid) if tzid else lambda: zone, wall)
            for each in component.all(name)
            for tzid in [each.parameter("TZID")]
            for value in filter(None, each.value.split(","))
        )

    length = next(iter(moments("DTEND")), start) - start
    if component.text("DURATION"):
        length = vDuration.from_ical(component.text("DURATION"))  # type: ignore[no-untyped-call]
    times = {"start": start, "zone": zone, "length": min(length, MAX_LENGTH) if length > timedelta() else USUAL_LENGTH}
    if in_series:
        return {**times}
    if rule := component.text("RRULE"):
        list(islice(expand(rule, start, load_zone(zone), start), 2))  # so that a bad rule is refused now
    return {**times, "rule": rule, "added": tuple(moments("RDATE")), "removed": frozenset(moments("EXDATE"))}


def _tzid(date: Property, component: Component) -> str:
    start = component.first("DTSTART")
    return date.parameter("TZID") or (start.parameter("TZID") if start else "")


def _zone_named(calendar: Component, tzid: str) -> str:
    if not (name := tzid or calendar.text("X-WR-TIMEZONE")):
        raise Refusal(FLOATING)
    return find_zone(name, calendar)


def _moment(text: str, zone: Callable[[], str], wall: time | None = None) -> datetime:
    """A bare date is that day's occurrence, at `wall`."""
    moment = datetime.fromisoformat(text.strip())
    if moment.year not in YEARS:
        raise ValueError(text)
    if "T" not in text:
        moment = datetime.combine(moment, wall) if wall is not None else moment.replace(tzinfo=UTC)
    return (moment if moment.tzinfo else moment.replace(tzinfo=load_zone(zone()))).astimezone(UTC)


def _address(person: Property) -> str:
    return (person.parameter("EMAIL") or _without_scheme(person.value)).lower()[:254]


def _without_scheme(value: str) -> str:
    return re.sub("(?i)^mailto:", "", value).strip()
