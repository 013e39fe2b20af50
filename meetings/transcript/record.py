"""What was said and typed in a meeting, as the only thing that its notes may rest on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from meetings.text.words import terms, unaccented, words
from meetings.transcript.dictation import apart
from meetings.transcript.lines import Said


@dataclass
class Record:
    # In order. What was typed in the chat has no line id.
    said: Sequence[Said]
    day: date
    present: Iterable[str] = ()
    agent_name: str = ""
    brief: str = ""

    @cached_property
    def _apart(self) -> tuple[list[Said], list[Said]]:
        return apart(self.said, self.agent_name)

    @property
    def lines(self) -> list[Said]:
        return self._apart[0]

    @property
    def dictated(self) -> list[Said]:
        """What the note-taker was told to write. That it was said is no evidence of it."""
        return self._apart[1]

    @cached_property
    def terms(self) -> list[list[str]]:
        """Those of each of `lines`."""
        return [terms(line.text) for line in self.lines]

    @cached_property
    def people(self) -> list[str]:
        names = dict.fromkeys([*(line.speaker for line in self.said), *self.present])
        return [name for name in names if name != self.agent_name]

    @cached_property
    def words(self) -> set[str]:
        """Every word that was said, or is in someone's name."""
        return set(words(unaccented("\n".join([*self.people, *(line.text for line in self.lines)]))))
