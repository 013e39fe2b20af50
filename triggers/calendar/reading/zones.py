"""Time zones. A name that is not IANA's means only what the same file says it does."""

import io
import re
from calendar import monthrange
from datetime import tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from triggers.calendar.reading.components import Component
from willow.errors import Refusal
from willow.orgs.actions import time_zones

MAX_CHANGES = 200
MAX_ENDLESS_RULES = 4
RULE_PART = re.compile(
    r"FREQ=YEARLY|INTERVAL=1|WKST=\w\w|UNTIL=\d{8}(T\d{6}Z?)?|COUNT=\d{1,3}|BYMONTH=([1-9]|1[0-2])"
    r"|BYDAY=(\+?[1-4]|-1)?(MO|TU|WE|TH|FR|SA|SU)|BYMONTHDAY=-?\d\d?(,-?\d\d?){0,6}|BYSETPOS=([1-4]|-1)"
    r"|BYHOUR=([01]?\d|2[0-3])|BYMINUTE=[0-5]?\d|BYSECOND=0"
)


class UnknownZone(Refusal):
    def __init__(self, name: str) -> None:
        super().__init__(f"I don't know its time zone, “{name[:80]}”. Choose a standard one and send it again.")


def find_zone(name: str, calendar: Component) -> str:
    """What `Event.zone` holds for this TZID."""
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    # Some programs put their own prefix first, as in /mozilla.org/20070129_1/Europe/Warsaw.
    words = name.split("/")
    for ending in ("/".join(words[-3:]), "/".join(words[-2:])):
        if "/" in ending and ending in time_zones():
            return ending
    for definition in calendar.inside("VTIMEZONE"):
        if definition.text("TZID") == name and (written := _written(definition)):
            return written
    if known := WINDOWS_TO_OLSON.get(name) or (name in time_zones() and name):
        return str(known)
    raise UnknownZone(name)


@lru_cache(maxsize=256)
def load_zone(zone: str) -> tzinfo:
    from dateutil.tz import tzical

    loaded: tzinfo = tzical(io.StringIO(zone)).get() if zone.startswith("BEGIN:") else ZoneInfo(zone)  # type: ignore[assignment]
    return loaded


def _once_a_year(rule: str) -> bool:
    """Whether it names one day, that every year has. Any other rule could take minutes to work out."""
    if not all(map(RULE_PART.fullmatch, rule.split(";"))):
        return False
    parts = dict(part.split("=") for part in rule.split(";"))
    weekday, month = parts.get("BYDAY", ""), int(parts.get("BYMONTH", 0))
    if "BYMONTHDAY" not in parts:  # "the second Sunday", or the day that it began on
        return (len(weekday) == 2) == ("BYSETPOS" in parts)
    days = sorted(map(int, parts["BYMONTHDAY"].split(",")))
    # "The Sunday among these seven days", or one date.
    one_day = days == list(range(days[0], days[0] + (7 if weekday else 1))) and len(weekday) in (0, 2)
    in_month = bool(month) and all(0 < abs(day) <= monthrange(2001, month)[1] for day in days)
    return one_day and in_month and "BYSETPOS" not in parts


def _written(definition: Component) -> str | None:
    """The definition with nothing in it but its offsets and their dates; None if it is unusable."""
    changes = [child for child in definition.children if child.name in ("STANDARD", "DAYLIGHT")]
    endless = [
        each for each in changes if each.text("RRULE") and not re.search("UNTIL=(19|20[0-4])", each.text("RRULE"))
    ]
    if not 0 < len(changes) <= MAX_CHANGES or len(endless) > MAX_ENDLESS_RULES:
        return None
    lines = ["BEGIN:VTIMEZONE", "TZID:custom"]
    for change in changes:
        start, rule = change.text("DTSTART"), change.text("RRULE").upper().rstrip(";")
        offsets = [f"{name}:{change.text(name)}" for name in ("TZOFFSETFROM", "TZOFFSETTO")]
        dates = [f"RDATE:{each.value}" for each in change.all("RDATE")[:MAX_CHANGES]]
        if rule and not _once_a_year(rule):
            return None
        if not all(re.fullmatch(r"\w+:[+-]([01]\d)[0-5]\d(\d\d)?", offset) for offset in offsets):
            return None
        if not all(re.fullmatch(r"(RDATE:)?\d{8}T\d{6}(,\d{8}T\d{6})*", each) for each in (start, *dates)):
            return None
        if rule:
            start = max(start[:4], "1970") + start[4:]  # Outlook's rules begin in 1601
            dates.append("RRULE:" + re.sub(r"(?<=\d)Z", "", rule))
        lines += [f"BEGIN:{change.name}", f"DTSTART:{start}", *offsets, *dates, f"END:{change.name}"]
    written = "\n".join([*lines, "END:VTIMEZONE"])
    try:
        load_zone(written)
    except ValueError, TypeError:
        return None
    return written
