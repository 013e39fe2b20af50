"""Turns a spoken deadline into a day. Where it could mean two days, it stays as it was said."""

import calendar
import gettext
import re
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path

import django

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}

WEEKDAY, MONTH = "|".join(WEEKDAYS), "|".join(MONTHS)
NTH = r"\d{1,2}(?:st|nd|rd|th)"
CALENDAR_DAY = rf"(?:{MONTH}) (?:the )?(?:{NTH}|\d\d?)|(?:the )?(?:{NTH}|\d\d?) (?:of )?(?:{MONTH})|the {NTH}"
SPAN = rf"(?:in|within) (\d{{1,3}}|{'|'.join(COUNTS)}) (day|week)s?"
# A deadline in an English sentence.
SPOKEN = re.compile(
    rf"\b(?:(?:by|before|on) (?:(?:next |this )?(?:{WEEKDAY})(?:,? (?:{CALENDAR_DAY})| (?:next|this) week)?"
    rf"|{CALENDAR_DAY})|(?:by |before )?(?:(?:the )?end of (?:the |this |next )?(?:day|week|month|{MONTH})"
    rf"|(?:the )?day after tomorrow|tomorrow|today|tonight|(?:next|this) (?:week|month|{WEEKDAY}))|{SPAN})\b(?!['’]s)",
    re.I,
)
# Words that only frame a day. Any other word, such as "last" or "after", may change which day is meant.
FRAMING = re.compile(
    r"\b(?:by|before|on|until|due|the|this|of|at|latest|no later than|morning|afternoon|evening|noon|end of (?:the )?"
    r"day|eod|close of business|\d\d?(?::\d\d)? ?[ap]m|bis|zum|am|spätestens|el|para|antes del?|hasta|le|pour|avant"
    r"|d'ici|entro|per|il|voor|uiterlijk|op|até|na|no|a|o)\b|までに|まで|之前|前|[,.]"
)


@lru_cache(maxsize=64)
def _names(language: str) -> list[tuple[str, str]]:
    """A language's days and months beside the English ones, from the translations that Django ships."""
    root = Path(django.__file__).parent
    names: dict[str, str] = {}
    for folder, words in ("conf", (*WEEKDAYS, *MONTHS)), ("contrib/humanize", ("today", "tomorrow")):
        catalog = gettext.translation("django", root / folder / "locale", [language, f"{language}_Hans"], fallback=True)
        names |= {catalog.gettext(word).casefold(): word.casefold() for word in words}
    return sorted(names.items(), key=lambda pair: -len(pair[0]))


def day_meant(said: str, today: date, language: str = "en") -> date | None:
    words = said.casefold()
    for theirs, english in _names(language) if language != "en" else ():
        words = re.sub(rf"(?<![a-z]){re.escape(theirs)}(?![a-z])", f" {english} ", words)
    if span := re.fullmatch(SPAN, words.strip(" .")):
        return today + timedelta(days=(COUNTS.get(span[1]) or int(span[1])) * (7 if span[2] == "week" else 1))
    if not (words := " ".join(FRAMING.sub(" ", words).split())):
        return today if re.search(r"day|eod|business|noon|evening", said, re.I) else None
    return _near_day(words, today) or _calendar_day(words, today)


def _near_day(words: str, today: date) -> date | None:
    monday = today - timedelta(days=today.weekday())
    days = {
        "today": today,
        "tonight": today,
        "tomorrow": today + timedelta(days=1),
        "day after tomorrow": today + timedelta(days=2),
        "end week": max(monday + timedelta(days=4), today),
        "end next week": monday + timedelta(days=11),
        "end month": today.replace(day=calendar.monthrange(today.year, today.month)[1]),
    }
    for number, name in enumerate(map(str.casefold, WEEKDAYS)):
        this_week, next_week = monday + timedelta(days=number), monday + timedelta(days=number + 7)
        days[f"{name} next week"] = next_week
        if this_week > today:  # "next Friday", said on a Monday, is one of two days; so is "Monday"
            days[name] = days[f"{name} week"] = this_week
        elif this_week < today:
            days[name] = days[f"next {name}"] = next_week
        else:
            days[f"next {name}"] = next_week
    return days.get(words)


def _calendar_day(words: str, today: date) -> date | None:
    """The first such day from today on, if it falls on the weekday that was said with it."""
    pattern = rf"(?:({WEEKDAY}) )?(?:({MONTH}) )?(\d\d?)(st|nd|rd|th)?(?: (?:de )?({MONTH}))?"
    if not (found := re.fullmatch(pattern, words, re.I)):
        return None
    weekday, month, number = found[1], found[2] or found[5], int(found[3])
    if not (month or found[4]):
        return None  # "by 5" may be an hour
    for ahead in range(12):
        year, index = divmod(today.year * 12 + today.month - 1 + ahead, 12)
        with suppress(ValueError):
            day = date(year, index + 1, number)
            if day >= today and month in (None, MONTHS[index].casefold()):
                return day if weekday in (None, WEEKDAYS[day.weekday()].casefold()) else None
    return None
