"""What every reader gives back."""

import re
from collections import Counter
from dataclasses import dataclass, field

WORDS_A_SECOND = 2.5
UNKNOWN = "Speaker"
MAX_NAME = 200

TIME = r"(?:\d\d?:\d\d?:\d\d?|\d{1,3}:\d\d)(?:[.,]\d{1,3})?(?: ?[AP]M\b)?"
SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»]?$")


@dataclass(frozen=True)
class Cue:
    speaker: str
    text: str
    start: float | None = None
    finish: float | None = None

    @property
    def is_chat(self) -> bool:
        return self.speaker.casefold().endswith(" (chat)")


@dataclass
class Transcript:
    cues: list[Cue]
    # The lines above the speech, which may give its title and date.
    header: list[str] = field(default_factory=list)
    # What was left out or was in doubt, for whoever imports it.
    remarks: list[str] = field(default_factory=list)
    # Whether its times are the time of day.
    by_the_clock: bool = False

    @property
    def speakers(self) -> dict[str, int]:
        """How many lines each has, the most first."""
        return dict(Counter(cue.speaker for cue in self.cues).most_common())


def seconds(time: str) -> float:
    parts = [float(part) for part in time.rstrip(" APM").replace(",", ".").split(":")]
    if time.endswith("M"):  # the time of day, so hours come first
        parts = [parts[0] % 12 + 12 * time.endswith("PM"), *parts[1:], 0][:3]
    return sum(part * 60.0**place for place, part in enumerate(reversed(parts)))


def is_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-2:]))
