"""Turns a spoken deadline into a day. Where it could mean two days, it stays as it was said."""

import calendar
import gettext
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import django

from meetings.text.languages import LANGUAGES, SHIFTS_THE_DAY, in_another_language
from meetings.text.words import bare, in_figures, spelt, words

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# No deadline takes longer to say.
MAX_CHARS = 200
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
# After "Friday", a day of the month, which may be that of a later one.
ANOTHER_DAY = re.compile(
    rf"(?:the |den |dem |le |el )?(?:\d\d?(?:st|nd|rd|th)\b|\d\d? (?:de )?(?:{MONTH})|(?:{MONTH}) \d)", re.I
)
PAST = re.compile(r"\b(?:I|we|you|he|she|they) (?:\w+ed|found|got|had|made|said|saw|sent|wrote)(?: about)? $", re.I)
# Words that only frame a day. Any other word, such as "last" or "after", may change which day is meant.
FRAMING = re.compile(
    r"\b(?:by|before|on|until|due|the|this|of|at|latest|no later than|morning|afternoon|evening|noon|end of (?:the )?"
    r"day|eod|close of business|\d\d?(?::\d\d)? ?[ap]m|bis|zum|am|spätestens|noch|el|para|antes del?|hasta|le|pour"
    r"|avant|d'ici|entro|per|il|voor|uiterlijk|op|até|na|no|a|o|يوم|قبل|بحلول)\b"
    r"|までに|まで|之前|前|(?<=\d)[日号]|[,.]"
)


@cache
def _names() -> tuple[re.Pattern[str], dict[str, str]]:
    """Other languages' days and months with the English for each, from the translations that Django ships."""
    root = Path(django.__file__).parent
    names: dict[str, str] = {}
    for folder, known in ("conf", (*WEEKDAYS, *MONTHS)), ("contrib/humanize", ("today", "tomorrow")):
        for code in LANGUAGES:
            catalog = gettext.translation("django", root / folder / "locale", [code, f"{code}_Hans"], fallback=True)
            names |= {spelt(catalog.gettext(word)): word.casefold() for word in known}
    for day, chinese, japanese in zip(map(str.casefold, WEEKDAYS), "一二三四五六日", "月火水木金土日", strict=True):
        names |= {f"周{chinese}": day, f"{japanese}曜": day}  # as they are spoken
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?<![a-z])(?:{longest_first})(?![a-z])"), names


def _in_english(text: str) -> str:
    pattern, names = _names()
    return pattern.sub(lambda found: f" {names[found[0]]} ", in_figures(spelt(text), "en"))


def spoken_in(sentence: str) -> list[str]:
    """The deadlines in an English sentence, those with "by" or "before" first."""
    found = [each[0] for each in SPOKEN.finditer(sentence) if not _follows_the_past(sentence, each.start())]
    return sorted(found, key=lambda deadline: not deadline.lower().startswith(("by ", "before ")))


def _follows_the_past(sentence: str, at: int) -> bool:
    return bool(PAST.search(sentence[max(at - 60, 0) : at]))


def as_said(claimed: str, passages: Sequence[str], today: date) -> tuple[str | None, date | None]:
    """A deadline and its day, if one of the passages holds it. It may be translated, or be a date already."""
    if len(claimed) > MAX_CHARS:
        return None, None
    core = re.sub(r"^\w+ly ", "", _in_english(claimed))  # a "hopefully" may have been said elsewhere
    wanted, day = set(words(FRAMING.sub(" ", core))) or set(words(claimed)), day_meant(claimed, today)
    for said in passages:
        for whole in dict.fromkeys(spoken_in(said)):  # "Friday" is not "Friday next week"
            its_day = day_meant(whole, today)
            if f"{bare(claimed)} " in f"{bare(whole)} " or (its_day and claimed == str(its_day)):
                return whole, its_day if _stands_alone(whole, said) else None
        if wanted <= set(words(_in_english(said))) | set(words(said)):
            return claimed, day if _stands_alone(claimed, said) else None
    return None, None


def _stands_alone(deadline: str, said: str) -> bool:
    """Whether nothing beside it could make it another day."""
    day = bare(FRAMING.sub(" ", _in_english(deadline)))
    framed = r"(?: \w+)? ".join(day.split())  # "Friday of next week" is "friday next week"
    before, after, *_ = [*re.split(f" {framed} ", f"{bare(_in_english(said))} ", maxsplit=1), ""]
    if day and ANOTHER_DAY.match(after):
        return False
    if in_another_language(said):
        return len(SHIFTS_THE_DAY.findall(said)) <= len(SHIFTS_THE_DAY.findall(deadline))
    before = re.sub(r"(?: (?:by|before|on|until|the))*$", "", before[-80:])
    shifted = re.search(rf"\b(?:{BEFORE}|next)$|\bnext (?:week|month)\b", before) or re.match(AFTER, f" {after}")
    return not (shifted or PAST.search(f"{before} ") or ("within" in day and re.match("(?:of|after|from) ", after)))


def day_meant(said: str, today: date) -> date | None:
    spoken = _in_english(said)
    if span := re.fullmatch(SPAN, spoken.strip(" .")):
        return today + timedelta(days=(COUNTS.get(span[1]) or int(span[1])) * (7 if span[2] == "week" else 1))
    spoken = re.sub(r"(?<=day) +(?:of )?this week", " current week", spoken)  # unlike the British "Friday week"
    if not (spoken := " ".join(FRAMING.sub(" ", spoken).split())):
        return today if re.search(r"day|eod|business|noon|evening", said, re.I) else None
    return _near_day(spoken, today) or _calendar_day(spoken, today)


def _near_day(spoken: str, today: date) -> date | None:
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
    return today + timedelta(days=days[spoken]) if spoken in days else None


def _calendar_day(spoken: str, today: date) -> date | None:
    """The first such day from today on, if it falls on the weekday that was said with it."""
    pattern = rf"(?:({WEEKDAY}) )?(?:({MONTH}) )?(\d\d?)(st|nd|rd|th)?(?: (?:de )?({MONTH}))?"
    if not (found := re.fullmatch(pattern, spoken, re.I)):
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
