"""Expands a recurrence rule, within limits."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import chain

from willow.errors import Refusal

MAX_OCCURRENCES = 20_000
MAX_RULE_CHARS = 200
PARTS = re.compile(
    r"FREQ=(DAILY|WEEKLY|MONTHLY|YEARLY)|(INTERVAL|COUNT)=[1-9]\d{0,4}|UNTIL=\d{8}(T\d{6}Z?)?|WKST=\w\w"
    r"|BY(DAY|MONTHDAY|MONTH|YEARDAY|WEEKNO)=[\w,+-]+|BYSETPOS=[+-]?\d+(,[+-]?\d+){0,3}|BY(HOUR|MINUTE|SECOND)=\d\d?"
)
# The calendar repeats every 400 years. dateutil looks for a match until the year 9999, so a rule that never matches,
# such as 30 February, is given up in a moment when it is worked out this near to the end.
YEARS_ON = 7600
UNREADABLE = "I can't follow its rule for repeating. I follow events that repeat at most once a day."


def expand(rule: str, first: datetime, zone: tzinfo, since: datetime) -> Iterator[datetime]:
    """The starts from about `since` on, in order."""
    from dateutil.rrule import rrulestr

    written = rule.upper().strip(";").split(";")
    if len(rule) > MAX_RULE_CHARS or not all(map(PARTS.fullmatch, written)):
        raise Refusal(UNREADABLE)
    parts = dict(part.split("=") for part in written)
    if "FREQ" not in parts or (parts["FREQ"] == "DAILY" and "BYSETPOS" in parts):
        raise Refusal(UNREADABLE)
    local = first.astimezone(zone).replace(tzinfo=None)
    begin, skip_to = _years_on(local, YEARS_ON), since.replace(tzinfo=None) - timedelta(days=2)
    try:
        until = _until(parts.pop("UNTIL"), zone) if "UNTIL" in parts else None
        starts = rrulestr(";".join(map("=".join, parts.items())), dtstart=begin)
        for count, shifted in enumerate(chain([begin], (each for each in starts if each != begin))):
            if count > MAX_OCCURRENCES:
                raise Refusal(f"It has repeated more than {MAX_OCCURRENCES:,} times.")
            if (wall := _years_on(shifted, -YEARS_ON)) >= skip_to:
                start = wall.replace(tzinfo=zone).astimezone(UTC) if count else first
                if until and start > until:
                    return
                yield start
    except ValueError, IndexError:
        raise Refusal(UNREADABLE) from None


def _years_on(moment: datetime, years: int) -> datetime:
    return moment.replace(year=moment.year + years)


def _until(text: str, zone: tzinfo) -> datetime:
    until = datetime.fromisoformat(text)
    if "T" not in text:
        until = datetime.combine(until, time.max)
    return until if until.tzinfo else until.replace(tzinfo=zone)
