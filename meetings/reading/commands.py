"""The room's commands. They are understood in code, and only when they are all that a mention says."""

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from meetings.reading.times import DURATION, read_duration

DEFAULT_PAUSE = timedelta(minutes=5)
MAX_PAUSE = timedelta(hours=1)

COURTESY = re.compile(r"\b(please|pls|kindly|now|thanks|thank you|ok|okay|hey|hi|(can|could|would|will) you)\b")
THE_CALL = r"( (of |from )?(the |this |our )?(call|meeting|room|recording))?"


@dataclass(frozen=True)
class Command:
    name: Literal["leave", "pause", "opt out"]
    length: timedelta = DEFAULT_PAUSE


def read_command(question: str) -> Command | None:
    if len(question) > 100:
        return None
    words = " ".join(COURTESY.sub(" ", re.sub(r"[^\w.]|\.(?!\d)|_", " ", question.casefold())).split())
    if re.fullmatch(rf"leave{THE_CALL}|stop recording", words):
        return Command("leave")
    if re.fullmatch(rf"((i|we) (want to |d like to |would like to )?)?opt ?out{THE_CALL}", words):
        return Command("opt out")
    if found := re.fullmatch(rf"pause{THE_CALL}( (for )?(?P<length>{DURATION}|\d+))?", words):
        length = found["length"] or ""
        asked = read_duration(f"{length} minutes" if length.isdecimal() else length) if length else DEFAULT_PAUSE
        return Command("pause", min(asked or DEFAULT_PAUSE, MAX_PAUSE))
    return None
