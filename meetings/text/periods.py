"""Reads the past days that a question names, such as "last month" or "since Monday"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from meetings.text.times import MONTH, WEEKDAYS

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
UNITS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
UNIT, NUMBER, NTH = "|".join(UNITS), "|".join([r"[1-9]\d?", *NUMBERS]), "(?:st|nd|rd|th)?"
# These put the end to a stretch that has just been opened.
JOINING = ("and", "to", "until")
# After these, a date is what the question is about, and not when it was said.
SUBJECT = ("about", "for", "by")
OPENING = ("since", "before", "after", "in", "during", "from", "between")
# Only after one of these is a bare "May" a month, or "2030" a year.
LEAD = "(?:{})".format("|".join(rf"(?<=\b{word} )" for word in (*OPENING, *JOINING, "last")))
PERIOD = re.compile(
    rf"\b(?:(?P<word>on|over|{'|'.join((*OPENING, *JOINING, *SUBJECT))}) )?(?:"
    r"(?P<today>today|this (?:morning|afternoon))|(?P<yesterday>yesterday)"
    rf"|(?:the (?:last|past)|past|last(?= (?:{NUMBER}) )) (?:(?P<many>{NUMBER}) )?(?P<past>{UNIT})s?"
    rf"|(?P<which>this|last) (?P<unit>{UNIT})|(?P<count>{NUMBER}) (?P<ago>{UNIT})s? ago"
    r"|(?P<last>last )?(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)|(?P<iso>20\d\d-\d\d-\d\d)"
    rf"|(?P<gone>last )?(?:(?:the )?(?P<day>\d\d?){NTH} (?:of )?|{LEAD}|(?={MONTH} \d))(?P<month>{MONTH})"
    rf"(?: (?P<day_after>\d\d?){NTH}\b)?(?:,? (?P<year>20\d\d))?"
    rf"|{LEAD}(?P<whole_year>20\d\d)"
    r")\b(?P<whose>['’]s (?!(?:\w+ ){0,2}(?:meeting|call)))?(?:['’]s)?",
    re.I | re.A,
)
A_DAY = timedelta(days=1)


class Days(NamedTuple):
    since: date | None
    until: date | None
    # The text without the words that named them.
    rest: str


def read_days(text: str, today: date) -> Days:
    """Of several, the last: "the launch on Friday, last month". Weeks begin on Monday."""
    named = list(_named(text, today))
    if not named:
        return Days(None, None, text)
    found, first, last = named[-1]
    word, start = (found["word"] or "").lower(), found.start()
    if word in JOINING:
        opening, first, _ = named[-2]
        start = opening.start()
    ends = {"since": (first, None), "before": (None, first - A_DAY), "after": (last + A_DAY, None)}
    return Days(*ends.get(word, (min(first, last), max(first, last))), f"{text[:start]} {text[found.end() :]}")


def _named(text: str, today: date) -> Iterator[tuple[re.Match[str], date, date]]:
    reached = None
    for found in PERIOD.finditer(text):
        part = {name: each.lower() for name, each in found.groupdict("").items()}
        ends_nothing = part["word"] in JOINING and reached != found.start() - 1
        if not (part["word"] in SUBJECT or part["whose"] or ends_nothing):
            with suppress(ValueError):  # there is no such day
                yield found, *_span(part, today)
                reached = found.end()


def _span(part: dict[str, str], today: date) -> tuple[date, date]:
    count = NUMBERS.get(number := part["many"] or part["count"] or "a") or int(number)
    if part["past"]:
        return today - UNITS[part["past"]] * count, today
    if unit := part["unit"] or part["ago"]:
        return _whole(unit, today - UNITS[unit] * (0 if part["which"] == "this" else count))
    if part["weekday"]:
        back = (today.weekday() - WEEKDAYS.index(part["weekday"][:3])) % 7 or 7 * bool(part["last"])
        return _whole("day", today - back * A_DAY)
    if part["month"]:
        day = part["day"] or part["day_after"]
        named = date(int(part["year"] or today.year), MONTHS.index(part["month"][:3]) + 1, int(day or 1))
        is_to_come = named >= today.replace(day=1) if part["gone"] else named > today
        return _whole("day" if day else "month", named - UNITS["year"] * (is_to_come and not part["year"]))
    if part["whole_year"]:
        return _whole("year", date(int(part["whole_year"]), 1, 1))
    return _whole("day", date.fromisoformat(part["iso"]) if part["iso"] else today - A_DAY * bool(part["yesterday"]))


def _whole(unit: str, day: date) -> tuple[date, date]:
    """The first and last days of the week, month and so on that holds this day."""
    first = {
        "day": day,
        "week": day - day.weekday() * A_DAY,
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
        "year": day.replace(month=1, day=1),
    }[unit]
    return first, first + UNITS[unit] - A_DAY
