"""Turns a spoken deadline into a day. Where it could mean two days, it stays as it was said."""

import calendar
import gettext
import re
import unicodedata
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from pathlib import Path

import django

from meetings.quoting.languages import LANGUAGES, SHIFTS_THE_DAY
from meetings.quoting.words import ARABIC_SPELLING, bare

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
NAMED_DAY = rf"(?:(?:next|this) )?(?:{WEEKDAY})(?:,? (?:{CALENDAR_DAY}))?|{CALENDAR_DAY}"
# Words before and after a day that make it another day.
BEFORE = r"(?:last|after|from|since|every|not(?: by| before| on| until)?|weeks? on|day before)(?: the)?"
AFTER = (
    rf"(?: (?:of |in )?(?:next|this|last|the following) (?:week|month|year)| after next| week| (?:of|in) (?:{MONTH})"
    rf"|,? \d{{4}}| in \w+ weeks?)\b"
)
# A deadline in an English sentence, whole.
SPOKEN = re.compile(
    rf"\b(?:(?:\w+ weeks? (?:from|on) |{BEFORE} )?(?:(?:by|before|on) (?:{NAMED_DAY})|(?:{WEEKDAY})(?={AFTER})"
    rf"|(?:by |before )?(?:(?:the )?end of (?:the |this |next )?(?:day|week|month|{MONTH})|(?:the )?day after tomorrow"
    rf"|tomorrow|today|tonight|(?:next|this) (?:week|month|{WEEKDAY})))(?:{AFTER})?|{SPAN})\b(?!['’]s)",
    re.I,
)
PAST = re.compile(r"\b(?:I|we|you|he|she|they) (?:\w+ed|found|got|had|made|said|saw|sent|wrote)(?: about)? $", re.I)
# Words that only frame a day. Any other word, such as "last" or "after", may change which day is meant.
FRAMING = re.compile(
    r"\b(?:by|before|on|until|due|the|this|of|at|latest|no later than|morning|afternoon|evening|noon|end of (?:the )?"
    r"day|eod|close of business|\d\d?(?::\d\d)? ?[ap]m|bis|zum|am|spätestens|el|para|antes del?|hasta|le|pour|avant"
    r"|d'ici|entro|per|il|voor|uiterlijk|op|até|na|no|a|o|يوم|قبل|بحلول)\b"
    r"|までに|まで|之前|前|(?<=\d)[日号]|[,.]"
)


@lru_cache(maxsize=64)
def _names(language: str) -> list[tuple[str, str]]:
    """A language's days and months beside the English ones, from the translations that Django ships."""
    root = Path(django.__file__).parent
    names: dict[str, str] = {}
    for folder, words in ("conf", (*WEEKDAYS, *MONTHS)), ("contrib/humanize", ("today", "tomorrow")):
        catalog = gettext.translation("django", root / folder / "locale", [language, f"{language}_Hans"], fallback=True)
        names |= {catalog.gettext(word).casefold(): word.casefold() for word in words}
    for day, chinese, japanese in zip(map(str.casefold, WEEKDAYS), "一二三四五六日", "月火水木金土日", strict=True):
        names |= {f"周{chinese}": day, f"{japanese}曜": day}  # as they are spoken
    spelt = ((theirs.translate(ARABIC_SPELLING), english) for theirs, english in names.items())
    return sorted(spelt, key=lambda pair: -len(pair[0]))


def spoken_in(sentence: str) -> list[str]:
    """The deadlines in an English sentence, those with "by" or "before" first."""
    found = [each[0] for each in SPOKEN.finditer(sentence) if not PAST.search(sentence[: each.start()])]
    return sorted(found, key=lambda deadline: not deadline.lower().startswith(("by ", "before ")))


def is_whole(deadline: str, sentence: str, *, english: bool) -> bool:
    """Whether it was said there, with nothing beside it that could make it another day."""
    before, said, after = f"{bare(sentence)} ".partition(f"{bare(deadline)} ")
    if not english:
        return bool(said) and len(SHIFTS_THE_DAY.findall(sentence)) <= len(SHIFTS_THE_DAY.findall(deadline))
    altered = re.search(rf"\b{BEFORE}$", before) or re.match(AFTER, f" {after}", re.I)
    return bool(said) and not altered and not PAST.search(f"{before} ")


def day_meant(said: str, today: date, language: str = "en") -> date | None:
    words = unicodedata.normalize("NFKC", said).casefold().translate(ARABIC_SPELLING)
    for theirs, english in _names(language) if language in LANGUAGES else ():
        words = re.sub(rf"(?<![a-z]){re.escape(theirs)}(?![a-z])", f" {english} ", words)
    if span := re.fullmatch(SPAN, words.strip(" .")):
        return today + timedelta(days=(COUNTS.get(span[1]) or int(span[1])) * (7 if span[2] == "week" else 1))
    words = re.sub(r"(?<=day) (?:of )?this week", " current week", words)  # unlike the British "Friday week"
    if not (words := " ".join(FRAMING.sub(" ", words).split())):
        return today if re.search(r"day|eod|business|noon|evening", said, re.I) else None
    return _near_day(words, today) or _calendar_day(words, today)


def _near_day(words: str, today: date) -> date | None:
    weekday = today.weekday()
    days = {"today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
    days["end month"] = calendar.monthrange(today.year, today.month)[1] - today.day
    if weekday <= calendar.FRIDAY:
        days["end week"] = calendar.FRIDAY - weekday
    for number, name in enumerate(map(str.casefold, WEEKDAYS)):
        ahead = number - weekday
        if ahead:  # "Monday", said on a Monday, is one of two days
            days[name] = ahead % 7
        if calendar.SUNDAY in (weekday, number):
            continue  # it ends one person's week and begins another's
        days[f"{name} next week"] = ahead + 7
        if ahead > 0:  # so is "next Friday", said on a Monday
            days[f"{name} current week"] = ahead
        else:
            days[f"next {name}"] = ahead + 7
    if "friday next week" in days:
        days["end next week"] = days["friday next week"]
    return today + timedelta(days=days[words]) if words in days else None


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
