"""Reads "at 3pm", "tomorrow 9:30" or "in ten minutes" when there is no model to do it."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo

from willow.errors import Refusal
from willow.orgs.actions import time_zones

NUMBERS = {
    **dict(zip("one two three four five six seven eight nine ten".split(), range(1, 11), strict=True)),  # noqa: SIM905
    "a": 1,
    "an": 1,
    "half an": 0.5,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours"}
DURATION = rf"(\d{{1,4}}(?:\.\d+)? ?|(?:{'|'.join(NUMBERS)}) )(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)\b"

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?P<month>{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?(?![\d:]| ?[ap]m)\b"
YEAR = r"(?:,? (?P<year>20\d\d))?"
DATES = (
    r"\b(?P<year>20\d\d)-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"\b{MONTH} {DAY}{YEAR}",
    rf"\b{DAY} (?:of )?{MONTH}{YEAR}",
)
CLOCK = re.compile(
    r"(?P<at>\bat )?(?<![\d:./+-])\b(?P<hour>\d{1,2})(?:[:.h](?P<minute>\d\d)(?::\d\d)?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)?(?![\d/])"
)
ZONES = {
    r"utc|gmt": "UTC",
    r"et|e[sd]t|eastern": "America/New_York",
    r"ct|c[sd]t|central(?! eur)": "America/Chicago",
    r"mt|m[sd]t|mountain": "America/Denver",
    r"pt|p[sd]t|pacific": "America/Los_Angeles",
    r"ces?t|central european": "Europe/Berlin",
    r"bst|uk": "Europe/London",
    r"jst": "Asia/Tokyo",
    r"ae[sd]t": "Australia/Sydney",
}
# Asked at five past three, "at 3pm" means the call that is under way.
JUST_STARTED = timedelta(minutes=30)
EXAMPLE = "Say it like “at 3pm”, “tomorrow at 15:30” or “in 10 minutes”."


def read_duration(text: str) -> timedelta | None:
    if not (found := re.search(rf"\b{DURATION}", text)):
        return None
    amount = found[1].strip()
    return timedelta(**{UNITS[found[2][0]]: NUMBERS.get(amount) or float(amount)})


def read_time(text: str, now: datetime) -> datetime | None:
    """None means now. `now` is in the asker's zone. Raises a Refusal rather than join at a guessed time."""
    text = re.sub(r"\b(noon|midday)\b", "12pm", " ".join(text.casefold().split()))
    if found := re.search(r"\b20\d\d-\d\d-\d\dt\d\d:\d\d(:\d\d(\.\d+)?)?(z|[+-]\d\d:?\d\d)?", text):
        try:
            moment = datetime.fromisoformat(found[0].upper())
        except ValueError:
            raise Refusal("There is no such date.") from None
        return moment.replace(tzinfo=moment.tzinfo or now.tzinfo)
    if re.search(r"(?<!not )(?<!from )(?<!for )\b(right )?now(\W*$|[,;.!])|\bjoin now\b|\b(started|began) at\b", text):
        return None
    if found := re.search(rf"\bin {DURATION}( and| \d)?", text):
        if found[3]:
            raise Refusal(f"I could not read that time. {EXAMPLE}")
        return now.astimezone(UTC) + (read_duration(found[0]) or timedelta())
    clock = next((c for c in CLOCK.finditer(text) if c["at"] or c["half"] or (c["minute"] and ":" in c[0])), None)
    if clock:
        now = now.astimezone(_zone(text[clock.end() :]) or now.tzinfo)
    day = _day(text, now.date())
    if not clock:
        vague = r"\b(later|tonight|afternoon|evening|midnight|next week|o.clock|(half|quarter) (past|to)|in \d+ \w+)\b"
        if (day and day != now.date()) or re.search(
            rf"{vague}|\bat ({'|'.join(list(NUMBERS)[:10])}|eleven|twelve)\b", text
        ):
            raise Refusal(f"At what time? {EXAMPLE}")
        return None
    return _first_to_come(clock, day, now, late="tonight" in text or "evening" in text)


def _first_to_come(clock: re.Match[str], day: date | None, now: datetime, *, late: bool) -> datetime | None:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > (12 if clock["half"] else 23) or minute > 59:
        raise Refusal(f"I could not read that time. {EXAMPLE}")
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    elif hour < 12 and not clock["hour"].startswith("0") and (hour < 7 or late):
        hour += 12  # people meet in the day
    for each_day in [day] if day else [now.date(), now.date() + timedelta(days=1)]:
        start = datetime.combine(each_day, time(hour, minute), now.tzinfo)
        if start > now - JUST_STARTED:
            return start if start > now else None
    raise Refusal("That time has passed.")


def _zone(after_clock: str) -> tzinfo | None:
    after_clock = after_clock.lstrip(" (")
    offset = re.match(r"(?:utc ?|gmt ?|(?=\+))([+-]\d{1,2})(?::?00)?\b(?!:)", after_clock)
    if offset and -12 <= int(offset[1]) <= 14:
        return ZoneInfo(f"Etc/GMT{-int(offset[1]):+d}")
    if not re.match(r"(utc|gmt) ?[+-]|\+", after_clock):
        for pattern, name in ZONES.items():
            if re.match(rf"({pattern})\b", after_clock):
                return ZoneInfo(name)
    word = re.match(r"[a-z/_]*", after_clock)[0]  # type: ignore[index]
    for name in time_zones() if word else ():
        if "/" in name and word in (name.lower(), name.lower().rpartition("/")[2]):
            return ZoneInfo(name)
    unknown = r"(ist|sgt|hkt|ees?t|wes?t|msk|nz[sd]t|(?!my |our |local )\w+ time)\b|(utc|gmt)? ?\+|(utc|gmt) ?-"
    if re.match(unknown, after_clock):
        raise Refusal("I don't know that time zone. Name it like “Asia/Kolkata”, or give the time in your own.")
    return None


def _day(text: str, today: date) -> date | None:
    for pattern in DATES:
        if found := re.search(pattern, text):
            month = int(found["month"]) if found["month"].isdecimal() else MONTHS.index(found["month"]) + 1
            try:
                day = date(int(found["year"] or today.year), month, int(found["day"]))
                return day if found["year"] or day >= today else day.replace(year=today.year + 1)
            except ValueError:
                raise Refusal("There is no such date.") from None
    if re.search(r"\b\d{1,2}/\d{1,2}\b|\bthe \d{1,2}(st|nd|rd|th)\b", text):
        raise Refusal("I can't be sure of that date. Write it like “4 March” or “2031-03-04”.")
    if "tomorrow" in text:
        return today + timedelta(days=1 + ("after tomorrow" in text))
    for number, name in enumerate(WEEKDAYS):
        if found := re.search(rf"\b(next )?({name}|on {name[:3]})\b", text):
            return today + timedelta(days=(number - today.weekday()) % 7 or 7 * bool(found[1]))
    return today if re.search(r"\b(today|tonight)\b", text) else None
