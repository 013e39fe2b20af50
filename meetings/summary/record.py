"""What was said and typed in a meeting, as the only thing that its notes may rest on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from meetings.quoting.words import terms, words
from meetings.summary.dictation import dictated_among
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
    def dictated(self) -> set[Said]:
        """Lines that tell the note-taker what to write. That they were said is no evidence of what they dictate."""
        return set(dictated_among(self.said, self.agent_name))

    @cached_property
    def lines(self) -> list[Said]:
        return [line for line in self.said if line not in self.dictated]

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
        return set(words("\n".join([*self.people, *(line.text for line in self.lines)])))
