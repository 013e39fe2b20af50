"""The room's commands. They are understood in code, however politely they are put and whatever reason comes too.

A command is a whole clause that leads its sentence, so "leave out pricing" and "sick pay and leave" are none.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from meetings.text import phrases
from meetings.text.words import in_figures

DEFAULT_PAUSE = timedelta(minutes=5)
MIN_PAUSE = timedelta(minutes=1)
STOPS = ("leave", "pause", "objection")
MAX_PAUSE = timedelta(hours=1)
# Of a longer message, only the two ends are read.
MAX_CHARS = 600

QUOTED = re.compile(r'"[^"]*"|[“„«「][^“”«»「」]*[”“»」]')
SENTENCE = re.compile(r"(?:[^.!?\n。؟]|\.\d)+[.!?。؟]*")
CLAUSE_END = re.compile(rf"(?!\.\d|(?<=\d)–\d)[,.;:!?()–—、。،؛؟¿¡]| - | (?={phrases.REASON}\b)")
LENGTH = re.compile(
    r"(\d{1,4}(?:\.\d+)?|\b(?:half an?|quarter of an|a couple of|a few|an?|eine?|un[ae]?|een|uma?)(?= )) ?(?:more )?"
    rf"(?:(?P<hours>h|hrs?|hours?|{phrases.HOURS})|(?P<seconds>s|sec\w*|sek\w+|seg\w+|秒)"
    rf"|(?P<minutes>m|min\w*|{phrases.MINUTES}))(?:\b|(?=\d)|(?<=[分間]))"
    r"(?: ?(?P<and_seconds>\d\d?) ?s(?:ec\w*)?\b)?|(?P<bare>\d{1,4})$"
)
# Not the 2 of "half an hour, 2 of us need a break".
AND_MINUTES = re.compile(r"(?:,(?= a half| \d+ ?min))? ?(?:and )?(?:(\d\d?)|a half)")
VAGUE = {"half a": 0.5, "half an": 0.5, "quarter of an": 0.25, "a couple of": 2, "a few": 5}


@dataclass(frozen=True)
class Command:
    # An `objection` asks for no one thing in particular. `explain` is a question about opting out.
    name: Literal["leave", "pause", "opt out", "objection", "explain"]
    # None for a pause that lasts until the bringer resumes.
    length: timedelta | None = DEFAULT_PAUSE


def read_command(question: str) -> Command | None:
    text = question if len(question) <= MAX_CHARS else f"{question[: MAX_CHARS // 2]} _ {question[-MAX_CHARS // 2 :]}"
    text = unicodedata.normalize("NFKC", text).casefold()
    unquoted = QUOTED.sub(".", text)
    text = unquoted if _bare(unquoted).strip(" .") else text
    sentences = SENTENCE.findall(text)
    written = [clause for sentence in sentences for clause in _clauses(sentence)]
    clauses = [clause for sentence in sentences for clause in _addressed(sentence)]
    if any(map(phrases.OR.match, written)):
        # "Should we stay, leave, or wait?" lists choices, as Willow's own notice does.
        clauses = [clause for clause in clauses if " " in clause]

    def said(pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next(filter(None, map(pattern.fullmatch, clauses)), None)

    if (found := said(phrases.OPT_OUT)) and _stands_alone(found[0], written):
        sentence = next(each for each in sentences if found[0] in _clauses(each))
        if not re.search("[?؟]", sentence):
            return Command("opt out")
        if phrases.WOULD_YOU.search(sentence):
            return Command("objection")  # too much of a question to erase for, and too much of a wish to ignore
    if found := said(phrases.STOP_FOR_A_WHILE):
        return _pause(found[0], written)
    if said(phrases.LEAVE):
        return Command("leave")
    if (found := said(phrases.PAUSE)) and not _is_a_topic(found[0], sentences):
        return _pause(", ".join(written[written.index(found[0]) :][:2]), written)
    if said(phrases.OBJECTION) or (said(phrases.AGAINST_RECORDING) and not _only_asks(text)):
        return Command("objection")
    return Command("explain") if said(phrases.OPT_OUT) or said(phrases.HOW_TO_STOP) else None


def opening_stop(speech: str) -> str | None:
    """The longest opening of unpunctuated speech that is plainly against recording, whatever was said after it."""
    words = [] if re.search("[.?!]", speech) else speech.split()[:12]
    for opening in (" ".join(words[:count]) for count in range(len(words), 1, -1)):
        if phrases.ABOUT_RECORDING.search(opening) and (command := read_command(opening)) and command.name in STOPS:
            return opening
    return None


def _bare(part: str) -> str:
    """In the form that the phrases are written for."""
    words = " ".join(re.sub(r"[^\w.]", " ", re.sub("['’]", "", part)).split())
    return " ".join(phrases.COURTESY.sub(" ", words).split())


def _clauses(sentence: str) -> list[str]:
    return list(filter(None, map(_bare, CLAUSE_END.split(sentence))))


def _addressed(sentence: str) -> Iterator[str]:
    """A clause that follows other words may be one item of a list, unless it is plainly meant for the agent."""
    words_before = 0
    for part in CLAUSE_END.split(sentence):
        if clause := _bare(part):
            if words_before <= 2 or phrases.WOULD_YOU.search(part) or phrases.ABOUT_RECORDING.search(clause):
                yield clause
            words_before += 0 if _is_a_stop(clause) else len(clause.split())


def _is_a_stop(clause: str) -> bool:
    return any(each.fullmatch(clause) for each in (phrases.LEAVE, phrases.OBJECTION, phrases.AGAINST_RECORDING))


def _stands_alone(opt_out: str, clauses: list[str]) -> bool:
    """Erasing cannot be undone, so nothing but an objection may come before it, and no "opt in" anywhere."""
    is_compared = any(re.search(r"\bopt(?:ing)? ?in\b", each) or phrases.OR.match(each) for each in clauses)
    return not is_compared and all(map(_is_a_stop, clauses[: clauses.index(opt_out)]))


def _only_asks(text: str) -> bool:
    return "?" in text and not phrases.WOULD_YOU.search(text)


def _is_a_topic(pause: str, sentences: list[str]) -> bool:
    """Any words can follow "pause during", as in "pause during checkout is a bug, right?"."""
    sentence = next(each for each in sentences if pause in _clauses(each))
    asks_more = _only_asks(sentence) and len(_clauses(sentence)) > 1
    return asks_more and bool(phrases.OPEN_END.search(pause)) and not phrases.ABOUT_RECORDING.search(sentence)


def _pause(asked: str, clauses: list[str]) -> Command:
    """Code knows neither the room's time zone nor when a topic ends, and must not record again too early."""
    stated = phrases.UNTIL.split(phrases.WHILE.split(asked)[0])[0].strip(", ")
    if length := _length(stated):
        return Command("pause", length if length <= MAX_PAUSE else None)
    is_untimed = any(phrases.UNTIL.search(each) or phrases.WHILE.search(each) for each in clauses)
    return Command("pause", None if is_untimed or phrases.LONG_UNIT.search(stated) else DEFAULT_PAUSE)


def _length(clause: str) -> timedelta | None:
    """Nobody who says "for a sec" means one second. Of a range, the longer end counts."""
    for found in LENGTH.finditer(in_figures(clause, "en")):
        count = found[1] or found["bare"]
        if found["seconds"] and not count[0].isdigit():
            continue
        amount = float(count) if count[0].isdigit() else VAGUE.get(count, 1)
        unit = "hours" if found["hours"] else "seconds" if found["seconds"] else "minutes"
        length = timedelta(**{unit: amount}) + timedelta(seconds=int(found["and_seconds"] or 0))
        if found["hours"] and (more := AND_MINUTES.match(found.string, found.end())):
            length += timedelta(minutes=int(more[1] or 30))
        return max(length, MIN_PAUSE)
    return None
