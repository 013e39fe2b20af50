"""Reads "Thu 3pm" or "in ten minutes" when there is no model to do it. What it cannot read, it hands back."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.parser import parse
from dateutil.relativedelta import relativedelta

from willow.orgs.actions import time_zones

NUMBERS = {
    **dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)),  # noqa: SIM905
    "a": 1,
    "an": 1,
    "half an": 0.5,
    "eleven": 11,
    "twelve": 12,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours"}
DURATION = rf"(\d{{1,4}}(?:\.\d+)? ?|(?:{'|'.join(NUMBERS)}) )(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b"

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY = rf"({'|'.join(WEEKDAYS)})(?:s|r|rs|(?:s|nes|rs|ur)?day)?\b"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|ember|ober)?\b"
DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?\b(?![:.]\d| ?[ap]m)"
ISO_DATE = r"20\d\d-(?:0[1-9]|1[0-2])-\d\d"
DATE = rf"\b(?:{ISO_DATE}|(?:{MONTH} {DAY}|{DAY} (?:of )?{MONTH})(?:,? 20\d\d)?|the (?=\d\d?[snrt]){DAY}(?! of))"
NUMERIC_DATE = r"\b\d\d?/\d\d?(?:/20\d\d)?\b"
STAMP = rf"\b{ISO_DATE}(?:t|(?= [\d:.]++[z+-]) )\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-][01]\d:?[0-5]\d)?"
SPAN = rf"\bin (?:about |around |~)?(?P<first>{DURATION})(?: (?:and )?(?P<second>{DURATION}))?"
DAYS_AHEAD = rf"\bin (\d\d?|{'|'.join(NUMBERS)}) (?:days?|(weeks?))\b"
# Where a number by itself is an hour: "at 4", "from 4", "to 4", "4-5pm", or as a whole answer.
BEFORE_AN_HOUR = r"\bat |@ ?|(?<=\bfrom )|(?<=\bto )|(?=\d\d? ?[-–] ?[\d:]{1,5} ?[ap]m)|(?:^|(?<=\. ))(?=\d\d?$)"
CLOCK = (
    rf"({BEFORE_AN_HOUR})?(?:about |around )?(?<![\d:/+])\b(\d\d?)(?:[:.h](\d\d)(?::00)?)?"
    r"(?: ?([ap])m| ?(o'?clock|uhr))?\b(?!/)"
)
# The hours that each word allows.
PARTS_OF_DAY = {"morning": range(5, 12), "afternoon": range(12, 18), "evening": range(17, 24), "tonight": range(17, 24)}
ZONES = {
    "UTC": "utc gmt",
    "America/New_York": "et est edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/Berlin": "cet cest",
    "Europe/London": "bst uk",
    "Asia/Tokyo": "jst",
    "Australia/Sydney": "aest aedt",
}
ZONE = (
    r"(?<![a-z])(?:utc|gmt) ?(?P<offset>[+-]\d\d?)(?::?00)?\b(?!:)|\b([a-z]+(?:/[a-z_]+){1,2})"
    r"|(?<=[\dm] )(?![ap]m\b)\(?(?:([a-z]+(?: [a-z]+)??)(?: standard| daylight)? time"
    rf"|({'|'.join(' '.join(ZONES.values()).split())}))\b"
)
# Asked at five past three, "at 3pm" means the call that is under way.
JUST_STARTED = timedelta(minutes=30)


class When(NamedTuple):
    """The likeliest reading. `start` is None if no time of day was named; `rest` is the words that were not read."""

    start: datetime | None
    names_a_day: bool
    sure: bool
    rest: str


def read_duration(text: str) -> timedelta | None:
    if not (found := re.search(rf"\b{DURATION}", text)):
        return None
    amount = found[1].strip()
    return timedelta(**{UNITS[found[2][0]]: NUMBERS.get(amount) or float(amount)})


class _Words:
    """A text from which each kind of phrase is taken in turn."""

    def __init__(self, text: str, latest: bool) -> None:
        text = re.sub(r"\b(noon|midday)\b", "12pm", re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text))
        self.rest = re.sub(r"(?<=\bat )[a-z]{3,}", lambda word: str(NUMBERS.get(word[0], word[0])), text)
        self.latest, self.doubts = latest, False

    def take[T](self, pattern: str, read: Callable[[re.Match[str]], T], *, sure: bool = True) -> T | None:
        """A phrase that gives no value stays in `rest`. Two that differ are a doubt."""
        values = []

        def taken(found: re.Match[str]) -> str:
            with suppress(ValueError, KeyError):
                values.append(read(found))
                return " "
            return found[0]

        self.rest = re.sub(pattern, taken, self.rest)
        self.doubts |= len(set(values)) > sure
        return values[-1 if self.latest else 0] if values else None

    def one_of[T](self, *values: T | None) -> T | None:
        given = [value for value in values if value is not None]
        self.doubts |= len(set(given)) > 1
        return given[0] if given else None


def read_time(text: str, now: datetime, booked: datetime | None = None, *, latest: bool = False) -> When:
    """`text` is in lower case, and `now` in the asker's zone. A `booked` start keeps its day unless another is named.

    Of two times the first is the likelier, or the `latest` in a correction.
    """
    words, utc = _Words(text, latest), now.astimezone(UTC)
    moment = words.one_of(
        words.take(STAMP, lambda found: parse(found[0].upper(), default=now.replace(second=0, microsecond=0))),
        words.take(SPAN, lambda found: utc + _length(found["first"]) + _length(found["second"])),
        words.take(r"\bin (\d\d?)\W*$", lambda found: utc + timedelta(minutes=int(found[1])), sure=False),
        words.take(r"\b(?:(?:right )?now|right away|immediately|asap)\b", lambda _: now),
    )
    zone = words.take(ZONE, _zone)
    there = now.astimezone(zone or now.tzinfo)
    booked, day = booked and booked.astimezone(there.tzinfo), _day(words, there)
    weekday = words.take(rf"\b(?:this )?{WEEKDAY}", lambda found: WEEKDAYS.index(found[1]))
    part = words.take(rf"\b(?:in the |this )?({'|'.join(PARTS_OF_DAY)})\b", lambda found: PARTS_OF_DAY[found[1]])
    clock = words.take(CLOCK, lambda found: _clock(found, part))
    names_a_day = bool(day or part or weekday is not None)
    if not clock and not (booked and names_a_day and not part and not moment):
        return When(moment, names_a_day, not (words.doubts or names_a_day or zone), words.rest)

    today, step = there.date(), timedelta(days=1 if weekday is None else 7)
    usual = max(booked.date(), today) if booked else today
    doubts = [words.doubts, moment, today != now.date() and not re.search(DATE, text)]
    if weekday is not None:
        doubts.append(day.weekday() != weekday if day else usual - today >= step)
        ahead = weekday - today.weekday()
        usual = today + timedelta(days=ahead + 7 if "next week" in text else ahead % 7 or 7 * ("next" in text))
    wall, plain = clock or ((booked or now).time(), False)
    start = datetime.combine(day or usual, wall, there.tzinfo)
    if start <= now - JUST_STARTED and not day:
        start, plain = start + step, False
    doubts.append(start.utcoffset() != start.replace(fold=1).utcoffset())  # the clocks skip it, or show it twice
    return When(start, names_a_day, plain and not any(doubts), words.rest)


def _length(text: str | None) -> timedelta:
    return read_duration(text or "") or timedelta()


def _day(words: _Words, now: datetime) -> date | None:
    def written(found: re.Match[str]) -> date:
        day_first = "/" in found[0] and not str(now.tzinfo).startswith("America/")
        day = parse(found[0].removeprefix("the "), default=now, dayfirst=day_first).date()
        if day >= now.date() or re.search(r"\d{4}", found[0]):
            return day
        words.doubts = True
        return day + (relativedelta(months=1) if found[0].startswith("the") else relativedelta(years=1))

    def ahead(days: float) -> date:
        words.doubts |= days > 0 and now.hour < 4  # before bed, "tomorrow" is today
        return now.date() + timedelta(days=days)

    return words.one_of(
        words.take(DATE, written),
        words.take(NUMERIC_DATE, written, sure=False),
        words.take(r"\b(?:the )?(day after )?(?:tomorrow|tmrw?)\b", lambda found: ahead(2 if found[1] else 1)),
        words.take(r"\b(?:morgen|mañana|demain|domani|amanhã)\b", lambda _: ahead(1), sure=False),
        words.take(DAYS_AHEAD, lambda found: ahead(int(NUMBERS.get(found[1], found[1])) * (7 if found[2] else 1))),
        words.take(r"\btoday\b|\b(?=tonight)|\bthis (?=morning|afternoon|evening)", lambda _: ahead(0)),
    )


def _clock(found: re.Match[str], part: range | None) -> tuple[time, bool]:
    """The time, and whether it can be no other. People meet in the day."""
    opening, written, minute, half, unit = found.groups()
    if opening is None and not (half or unit or re.search("[:h]", found[0])):
        raise ValueError("only a number")
    if (hour := int(written)) > (12 if half else 23):
        raise ValueError("no such hour")
    hours = [hour % 12 + 12 * (half == "p")] if half else [hour]
    if not half and hour <= 12 and written[0] != "0" and unit != "uhr":
        hours = [hour % 12, hour % 12 + 12]
    usual = part or (range(9, 18) if hours[1:] else hours)
    hour = min(hours, key=lambda each: (each not in usual, abs(each - 13)))
    return time(hour, int(minute or 0)), hour in usual


def _zone(found: re.Match[str]) -> ZoneInfo:
    name = f"etc/gmt{-int(found['offset']):+d}" if found["offset"] else found[found.lastindex or 0]
    return ZoneInfo(_zones()[name])


@cache
def _zones() -> dict[str, str]:
    """By short name, by full name and by city."""
    cities = {name.lower().rpartition("/")[2].replace("_", " "): name for name in sorted(time_zones()) if "/" in name}
    short = {word: name for name, words in ZONES.items() for word in words.split()}
    return cities | {name.lower(): name for name in time_zones()} | short
