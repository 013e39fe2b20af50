"""An agenda as people type it, and when each of its items should be over."""

import re
from collections.abc import Sequence
from itertools import accumulate

from pydantic import Field, model_validator

from willow.text import Line, one_line
from willow.validation import Input

MAX_ITEMS = 30
MAX_MINUTES = 720

BULLET = re.compile(r"(?:[-*•–]|\d{1,2}[.)]) ")
LENGTH = r"[(\[]?(?<![^\s(\[:–—-])(\d{1,4}) ?(?:minutes?|mins?|m|['’′])\.?[)\]]?"
LAST, FIRST = re.compile(f"{LENGTH}$", re.I), re.compile(rf"^{LENGTH}(?!\w)", re.I)


class AgendaItem(Input):
    title: Line = Field(min_length=1, max_length=100)
    minutes: int | None = Field(None, ge=1, le=MAX_MINUTES)

    @model_validator(mode="before")
    @classmethod
    def _from_a_line(cls, given: object) -> object:
        """Such as "2. Budget (10 min)"."""
        if not isinstance(given, str):
            return given
        line = one_line(given)
        line = line[bullet.end() :] if (bullet := BULLET.match(line)) else line
        if not (length := LAST.search(line) or FIRST.search(line)):
            return {"title": line}
        return {"title": (line[: length.start()] + line[length.end() :]).strip(" -–—:,"), "minutes": int(length[1])}

    def __str__(self) -> str:
        return f"{self.title} ({self.minutes} min)" if self.minutes else self.title


def slot_ends(items: Sequence[AgendaItem], minutes: float) -> dict[int, float]:
    """By its number, the minute at which each timed item should be over. The others share what time is left."""
    timed = [item.minutes for item in items if item.minutes]
    share = max(minutes - sum(timed), 0) / max(len(items) - len(timed), 1)
    ends = accumulate(item.minutes or share for item in items)
    return {number: end for number, (item, end) in enumerate(zip(items, ends, strict=True), 1) if item.minutes}
