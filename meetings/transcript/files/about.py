"""A transcript's title and date, from the lines above its speech and from the name of its file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import PurePosixPath
from typing import NamedTuple

from willow.text import one_line

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = (
    "(?P<month>Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    "|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)"
)
YEAR, DAY = r"(?<!\d)(?P<year>20\d\d)", r"(?<!\d)(?P<day>\d\d?)"
# Those that stand for one offset only. CST and IST each stand for several.
ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "JST": 9, "EST": -5, "EDT": -4, "CDT": -5}
ZONES |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
CLOCK = (
    r"(?:(?P<comma>,)?(?: at |[ T])(?P<hour>\d\d?)[:._](?P<minute>\d\d)(?:[:._](?P<second>\d\d)(?:\.\d+)?)?"
    r"(?P<half> ?[AP]M)?(?: ?(?P<zone>Z|UTC|GMT|(?-i:[A-Z]{2,3}T))\b)?(?P<offset>[+-]\d\d?(?:[:_]\d\d)?)?)?(?!\d)"
)
# A date of digits with the year last is not among these: 03/04/2031 is two different days.
DATES = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?:(?P<zone>GMT))?{YEAR}(?P<month>\d\d)(?P<day>\d\d)"
        r"(?:[-_](?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d)(?P<utc>UTC)?)?(?!\d)",
        rf"{YEAR}[-/_](?P<month>\d\d)[-/_](?P<day>\d\d){CLOCK}",
        rf"(?<![a-z]){MONTH} {DAY},? {YEAR}{CLOCK}",
        rf"{DAY} {MONTH},? {YEAR}{CLOCK}",
    )
]
# Fathom's title ends with the day, and no year.
WITHOUT_A_YEAR = re.compile(rf" - {MONTH} {DAY}$")
FIELD = re.compile(r"(?:meeting|subject|title|topic): ", re.I)
NO_TITLE = re.compile(
    r"(?:attendees|date|duration|kind|language|participants|time):|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)$", re.I
)
BOILERPLATE = re.compile(
    r"Notes by Gemini|Meeting (?:Recording|Transcript)|(?:^|(?<=[-_.] )|(?<=[-_.]))(?:Recording|transcript|cc)\b"
    r"|meeting_saved_\w+|closed_caption|^chat$|^captions$|_otter_ai|\b\d{9,11}$|\(\d\)$|\(\)|^WEBVTT\b|^NOTE\b.*",
    re.I,
)


class About(NamedTuple):
    title: str
    starts_at: datetime
    # Says so, if the date is a guess.
    remarks: list[str]


def about(header: list[str], filename: str, zone: tzinfo, saved_at: datetime) -> About:
    """`filename` may have its folder before it, which is where Zoom puts the title and the date."""
    path = PurePosixPath(filename.replace("\\", "/"))
    header = [line[:400] for line in header[:8]]
    sources = [*header, path.stem, path.parent.name]
    named = [line[field.end() :] for line in header if (field := FIELD.match(line))]
    titles = (_title(each) for each in [*named, *header[:1], path.stem, path.parent.name * _is_dated(path.parent.name)])
    title = next(filter(None, titles), one_line(path.stem))[:300]
    if dates := [date for source in sources for date in _dates(source, zone)]:
        return About(title, max(dates, key=lambda date: date[0])[1], [])
    if header and (day := WITHOUT_A_YEAR.search(header[0])):
        for year in range(saved_at.year, saved_at.year - 5, -1):
            for _, moment in _dates(f"{day['month']} {day['day']} {year}", zone):
                if moment < saved_at + timedelta(days=1):
                    return About(title, moment, [f"The file gives no year, so {year} was taken."])
    return About(
        title, saved_at, [f"The file gives no date that is clear, so {saved_at.astimezone(zone):%Y-%m-%d} was taken."]
    )


def _is_dated(text: str) -> bool:
    return any(pattern.search(text) for pattern in DATES)


def _title(text: str) -> str:
    for pattern in (*DATES, WITHOUT_A_YEAR):
        text = pattern.sub("", text)
    text = re.sub(r"([-–_])(?: ?[-–_])+", r"\1", one_line(BOILERPLATE.sub("", text.strip()))).strip(" -–_.,")
    return "" if NO_TITLE.match(text) else text


def _dates(text: str, zone: tzinfo) -> Iterator[tuple[int, datetime]]:
    """Each with how much it tells: a day, a time as well, or its zone too."""
    for found in filter(None, (pattern.search(text) for pattern in DATES)):
        parts = {name: value for name, value in found.groupdict().items() if value}
        month = int(parts["month"]) if parts["month"].isdecimal() else MONTHS.index(parts["month"][:3].lower()) + 1
        hour, half = int(parts.get("hour", 12)), parts.get("half", "").strip().upper()
        clock = (
            hour % 12 + 12 * (half == "PM") if half else hour,
            int(parts.get("minute", 0)),
            int(parts.get("second", 0)),
        )
        with suppress(ValueError):
            stated = _zone(parts)
            moment = datetime(int(parts["year"]), month, int(parts["day"]), *clock, tzinfo=stated or zone)
            yield ("hour" in parts) + bool(stated), moment


def _zone(parts: dict[str, str]) -> tzinfo | None:
    if offset := parts.get("offset"):
        hours, _, minutes = offset[1:].replace("_", ":").partition(":")
        return timezone(int(f"{offset[0]}1") * timedelta(hours=int(hours), minutes=int(minutes or 0)))
    if (name := parts.get("zone", "").upper()) in ZONES:
        return timezone(timedelta(hours=ZONES[name]))
    # Teams writes "March 4, 2031, 3:00PM", and means UTC.
    return UTC if "utc" in parts or ("comma" in parts and len(parts.get("half", "")) == 2) else None
