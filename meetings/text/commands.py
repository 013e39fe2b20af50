"""The room's commands. They are understood in code, however politely they are put and whatever reason comes too.

A command is a whole clause, so "leave out pricing" and "did Tom say stop recording?" are none.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from meetings.text import phrases
from meetings.text.words import in_figures

DEFAULT_PAUSE = timedelta(minutes=5)
MIN_PAUSE = timedelta(minutes=1)
MAX_PAUSE = timedelta(hours=1)
# Of a longer message, only the two ends are read.
MAX_CHARS = 600

QUOTED = re.compile(r'"[^"]*"|[“„«「][^“”«»「」]*[”“»」]')
CLAUSE_END = re.compile(rf"(?!\.\d)[,.;:!?()\n–—、。،؛؟¿¡]| - | (?={phrases.REASON}\b)")
LENGTH = re.compile(
    r"(\d{1,4}(?:\.\d+)?|\b(?:half an?|a couple of|a few|an?|eine?|un[ae]?|een|uma?)(?= )) ?(?:more )?"
    r"(?:(?P<hours>h|hrs?|hours?|stunden?|horas?|heures?|or[ae]|uur|時間|小时|ساع\w+)"
    r"|(?P<seconds>s|sec\w*|sek\w+|seg\w+|秒)|(?P<minutes>m|min\w*|分\w?|دق\w+))\b|(\d{1,4})$"
)
VAGUE = {"half a": 0.5, "half an": 0.5, "a couple of": 2, "a few": 5}


@dataclass(frozen=True)
class Command:
    # An `objection` asks for no one thing in particular. `explain` is a question about opting out.
    name: Literal["leave", "pause", "opt out", "objection", "explain"]
    length: timedelta = DEFAULT_PAUSE


def read_command(question: str) -> Command | None:
    text = question if len(question) <= MAX_CHARS else f"{question[: MAX_CHARS // 2]} _ {question[-MAX_CHARS // 2 :]}"
    text = unicodedata.normalize("NFKC", text).casefold()
    text = QUOTED.sub(".", text) if QUOTED.sub("", text).strip(" .!") else text
    parts = [" ".join(re.sub(r"[^\w.]", " ", re.sub("['’]", "", part)).split()) for part in CLAUSE_END.split(text)]
    clauses = [clause for part in parts if (clause := " ".join(phrases.COURTESY.sub(" ", part).split()))]
    if any(phrases.OR.match(clause) for clause in clauses):
        # "Should we stay, leave, or wait?" lists choices, as Willow's own notice does.
        clauses = [clause for clause in clauses if " " in clause]

    def said(pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next(filter(None, map(pattern.fullmatch, clauses)), None)

    if said(phrases.OPT_OUT):
        if not re.search("[?؟]", text):
            return Command("opt out")
        if phrases.WOULD_YOU.search(text):
            return Command("objection")  # too much of a question to erase for, and too much of a wish to ignore
    if found := said(phrases.STOP_FOR_A_WHILE):
        return Command("pause", _length(found[0]))
    if said(phrases.LEAVE):
        return Command("leave")
    if found := said(phrases.PAUSE):
        return Command("pause", _length(" ".join(clauses[clauses.index(found[0]) :][:2])))
    if said(phrases.OBJECTION):
        return Command("objection")
    return Command("explain") if said(phrases.OPT_OUT) or said(phrases.HOW_TO_STOP) else None


def _length(clause: str) -> timedelta:
    """Nobody who says "for a sec" means one second."""
    for found in LENGTH.finditer(in_figures(clause, "en")):
        count = found[1] or found[5]
        if found["seconds"] and not count[0].isdigit():
            continue
        amount = float(count) if count[0].isdigit() else VAGUE.get(count, 1)
        unit = "hours" if found["hours"] else "seconds" if found["seconds"] else "minutes"
        return min(max(timedelta(**{unit: amount}), MIN_PAUSE), MAX_PAUSE)
    return DEFAULT_PAUSE
