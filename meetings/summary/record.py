"""What was said and typed in a meeting, as the only thing that a summary may rest on."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from meetings.chat.text import shorten
from meetings.quoting import languages
from meetings.quoting.words import bare, sentences_of, terms
from meetings.summary.orders import orders_among
from meetings.summary.structure import Evidence
from meetings.summary.support import Source, matter
from meetings.transcript.lines import Said

MIN_QUOTE_WORDS = 3
# In a script without spaces, each letter counts as this much of a word.
A_LETTER = 0.6
QUOTE_CHARS = 500
# A quote may run over this many lines, since a provider ends one at every pause.
MAX_QUOTE_LINES = 5
ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
# The time and name with which a line is shown to a model.
LABEL = re.compile(r"^[^\w\[]*(?:\[[\d:]+\] *)?(?:[^:：\n]{1,60}(?:: |：))?", re.M)


class Passage(NamedTuple):
    """Where a quote was found: lines `first` to `last` of the record."""

    first: int
    last: int
    evidence: Evidence


@dataclass
class Record:
    # In order. What was typed in the chat has no line id.
    said: Sequence[Said]
    day: date
    present: Iterable[str] = ()
    agent_name: str = ""
    brief: str = ""

    @cached_property
    def planted(self) -> list[Said]:
        """Lines that tell the note-taker what to write. That they were said is no evidence of what they dictate."""
        return orders_among(self.said, self.agent_name)

    @cached_property
    def is_english(self) -> bool:
        sample = self.said[:: len(self.said) // 50 + 1]
        return not languages.in_another_language(" ".join(line.text for line in sample))

    def in_english(self, passage: Passage) -> bool:
        """A meeting may change language from one line to the next."""
        return not languages.in_another_language(passage.evidence.quote, otherwise=not self.is_english)

    def was_dictated(self, text: str) -> bool:
        """Whether it has words that only an order to the note-taker had."""
        return bool(self.planted) and len(matter(text) & self._only_planted) >= 2

    @cached_property
    def _only_planted(self) -> set[str]:
        return matter(" ".join(line.text for line in self.planted)) - self.everything.keys

    @cached_property
    def everything(self) -> Source:
        return Source(self.lines, " ".join(self.people))

    @cached_property
    def lines(self) -> list[Said]:
        planted = set(self.planted)
        return [line for line in self.said if line not in planted]

    @cached_property
    def terms(self) -> list[list[str]]:
        """Those of each of `lines`."""
        return [terms(line.text) for line in self.lines]

    @cached_property
    def people(self) -> list[str]:
        names = dict.fromkeys([*(line.speaker for line in self.said), *self.present])
        return [name for name in names if name != self.agent_name]

    @cached_property
    def _sentences(self) -> list[tuple[int, str, str]]:
        """Each with the index of its line, and its bare words."""
        pieces = ((index, text) for index, line in enumerate(self.lines) for text in sentences_of(line.text))
        return [(index, text, spoken) for index, text in pieces if (spoken := bare(text))]

    @cached_property
    def _text(self) -> tuple[str, list[int]]:
        """All the bare words, and where each sentence begins in them."""
        spoken = [spoken for _, _, spoken in self._sentences]
        return "".join(spoken) + " ", [0, *accumulate(map(len, spoken))]

    def find(self, quote: str) -> Passage | None:
        """Case, punctuation, hesitations and stutters aside, the words must be there in that order."""
        return self._find(quote) or self._find(LABEL.sub("", quote))

    def _find(self, quote: str) -> Passage | None:
        pieces = [spoken + " " for piece in ELLIPSIS.split(quote) if (spoken := bare(piece))]
        if (
            sum(A_LETTER if languages.UNSPACED_LETTER.match(w) else 1 for w in "".join(pieces).split())
            < MIN_QUOTE_WORDS
        ):
            return None
        text, starts = self._text
        before = len(text)
        # From the end, since what is said again later is what stood.
        while (begin := text.rfind(pieces[0], 0, before)) >= 0:
            before, end = begin + len(pieces[0]) - 1, begin
            first = bisect_right(starts, begin) - 1
            reach = starts[min(first + 2 * MAX_QUOTE_LINES, len(starts) - 1)] + 1
            for piece in pieces:
                if (end := text.find(piece, end, reach)) < 0:
                    break
                end += len(piece) - 1
            else:
                if passage := self._passage(first, bisect_right(starts, end - 1) - 1, pieces[0]):
                    return passage
        return None

    def _passage(self, first: int, last: int, opening: str) -> Passage | None:
        """Whole sentences are shown, so that a quote cannot leave out an "if" or a "not"."""
        sentences = self._sentences[first : last + 1]
        line = self.lines[sentences[0][0]]
        if sentences[-1][0] - sentences[0][0] >= MAX_QUOTE_LINES:
            return None
        parts, speaker = [], line.speaker
        for index, text, _ in sentences:
            parts.append(text if self.lines[index].speaker == speaker else f"[{self.lines[index].speaker}] {text}")
            speaker = self.lines[index].speaker
        quote = _around(" ".join(parts), opening)
        finish = max(self.lines[index].finish for index, _, _ in sentences)  # people talk over each other
        found = Evidence(quote=quote, speaker=line.speaker, start=line.start, finish=finish, line_id=line.id or None)
        return Passage(sentences[0][0], sentences[-1][0], found)

    def near(self, passage: Passage, reach: int) -> Sequence[Said]:
        return self.lines[max(passage.first - reach, 0) : passage.last + reach + 1]


def _around(text: str, opening: str) -> str:
    """Speech without full stops makes sentences of any length. Keeps the stretch where the quote begins."""
    if len(text) <= QUOTE_CHARS:
        return text
    spoken = text.split()
    begins = bisect_right(range(len(spoken)), False, key=lambda n: opening not in bare(" ".join(spoken[n:])) + " ")
    return ("… " if begins > 12 else "") + shorten(" ".join(spoken[max(begins - 12, 0) :]), QUOTE_CHARS)
