"""Finds a quote in what was said. Every word of it must be there, in order; only noise may come between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

from pydantic import BaseModel

from meetings.text.chat import shorten
from meetings.text.languages import UNSPACED_LETTER
from meetings.text.words import in_figures, sentences_of, words
from meetings.transcript.lines import Said

MIN_WORDS = 3
# In a script without spaces, each letter counts as this much of a word.
A_LETTER = 0.6
QUOTE_CHARS = 500
# How many words "…" may stand for, and how long its speaker may fall silent within a quote.
ELLIPSIS_WORDS = 150
PAUSE_SECONDS = 30
# Words said again within this many are a stutter, and no more than this many are skipped in a row.
STUTTER = 6
# Bounds the search for a quote in speech that repeats itself without end.
MAX_STEPS = 20_000
NUMBER_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")

ELLIPSIS = re.compile(r"\[?(?:\.{3}|…)\]?")
# The time and name with which a line is shown to a model.
LABEL = re.compile(r"^[^\w\[]*(?:\[[\d:]+\] *)?(?:([^:：\n]{1,200})(?:: |：))?", re.M)
# "can't" is one word, so that it never passes for "can". So is "1,500".
JOINTS = re.compile(
    r" ?['’](?=(?:s|t|d|m|ll|re|ve)\b)| (?=n['’]t\b)|-(?<=\b[a-z]-)(?=[a-z]{3})|[,.](?<=\d.)(?=\d{3}\b)", re.I
)
# Taken out of both the quote and the speech: sounds, empty phrases, and words that were broken off.
NOISE = re.compile(
    r",? ?(?:\b(?:uh-huh|mm-hmm|u+h+m*|umm+|hm+|[äöe]+h+m*|euh+|э+(?:-э+)*|you know|i mean)\b,?|\b\w{1,20}-(?= ))"
    r"|(?:えー+と?|えっと|あのー+|[嗯呃])[、，]?",
    re.I,
)
# These are words too, so they may be missing from a quote but not from the speech.
FILLERS = frozenset(("ah", "er", "oh", "like"))
# A quote may have a sign for these.
UNITS = frozenset(("dollar", "dollars", "euro", "euros", "pounds", "percent", "prozent"))
# Never a fragment, nor a stutter unless said twice in a row.
NEGATIONS = re.compile(r"no|not|never|ne|non|nie|nicht|kein\w*|pas|niet|não|(?:ca|wo|\w*[dosle])nt")


class Evidence(BaseModel):
    """Whole sentences, taken from Willow's own record and never from the agent."""

    quote: str
    speaker: str
    start: float
    finish: float
    # None for something typed in the chat.
    line_id: int | None


class Passage(NamedTuple):
    """Where a quote was found: lines `first` to `last`."""

    first: int
    last: int
    evidence: Evidence


class Stream:
    """Words in the order spoken."""

    def __init__(self, sentences: Iterable[tuple[int, list[str]]]) -> None:
        self.words: list[str] = []
        self.sentences: list[int] = []
        for number, spoken in sentences:
            self.words += spoken
            self.sentences += [number] * len(spoken)
        self.places: dict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self.words):
            self.places[word].append(at)

    def find(self, pieces: list[list[str]]) -> Iterator[list[int]]:
        """The sentences that hold it. From the end, since what is said again later is what stood."""
        if not all(word in self.places for piece in pieces for word in piece):
            return
        self.steps = MAX_STEPS
        for start in reversed(self.places[pieces[0][0]]):
            if pieces[0][1] not in self.words[start + 1 : start + 2 + STUTTER]:
                continue
            end = self._end_of(pieces[0], start)
            for piece in pieces[1:]:
                turned = any(map(NEGATIONS.fullmatch, self.words[end : end + 1]))  # "will … ship" is no "will not ship"
                starts = range(end, min(end + ELLIPSIS_WORDS, len(self.words))) if end and not turned else ()
                end = next(filter(None, (self._end_of(piece, at) for at in starts if self.words[at] == piece[0])), 0)
            if end:
                yield list(dict.fromkeys(self.sentences[start:end]))

    def _end_of(self, piece: list[str], at: int) -> int:
        """Where the piece ends if it begins here, or 0."""
        for wanted in piece:
            reach = min(at + STUTTER, len(self.words) - 1)
            while at < reach and self.words[at] != wanted and self._is_noise(at):
                at += 1
            self.steps -= 1
            if self.steps < 0 or at >= len(self.words) or self.words[at] != wanted:
                return 0
            at += 1
        return at

    def _is_noise(self, at: int) -> bool:
        word, before, after = self.words[at], self.words[max(at - STUTTER, 0) : at], self.words[at + 1 : at + 3]
        if NEGATIONS.fullmatch(word) or (not word.isascii() and word not in FILLERS and len(word) == 1):
            return word in before[-1:]
        fragment = (len(word) == 1 and word.isalpha()) or (len(word) <= 4 and any(w.startswith(word) for w in after))
        unit = word in UNITS and before[-1:] != [] and before[-1].isdigit()
        return fragment or unit or word in FILLERS or word in before


class Quotes:
    def __init__(self, lines: Sequence[Said]) -> None:
        self.lines = lines
        self._read: dict[str, list[list[str]]] = {}
        self._streams: dict[tuple[str, str | None], Stream] = {}

    def find(self, quote: str) -> Passage | None:
        """As it is written, or else with the numbers of each language as figures."""
        for language in ("", *NUMBER_LANGUAGES):
            read = partial(_words, language=language)
            if language and not any(char.isdigit() for word in read(quote) for char in word):
                continue
            for written in dict.fromkeys([quote, LABEL.sub(self._unless_speech, quote)]):
                pieces = [piece for piece in map(read, ELLIPSIS.split(written)) if piece]
                if _is_long_enough(pieces) and (passage := self._find(pieces, language, read)):
                    return passage
        return None

    def _unless_speech(self, label: re.Match[str]) -> str:
        return label[0] if label[1] and label[1] not in {line.speaker for line in self.lines} else ""

    @cached_property
    def _sentences(self) -> list[tuple[int, str]]:
        return [(index, text) for index, line in enumerate(self.lines) for text in sentences_of(line.text)]

    def _find(self, pieces: list[list[str]], language: str, read: Callable[[str], list[str]]) -> Passage | None:
        # Each speaker also by themselves, since others put in a "yeah" halfway.
        voices = [None, *dict.fromkeys(line.speaker for line in self.lines)]
        streams = (self._stream(language, read, speaker) for speaker in voices)
        found = (self._passage(each, pieces[0]) for stream in streams for each in stream.find(pieces))
        return next(filter(None, found), None)

    def _stream(self, language: str, read: Callable[[str], list[str]], speaker: str | None) -> Stream:
        if language not in self._read:
            self._read[language] = [read(text) for _, text in self._sentences]
        if (language, speaker) not in self._streams:
            theirs = (speaker in (None, self.lines[line].speaker) for line, _ in self._sentences)
            self._streams[language, speaker] = Stream(compress(enumerate(self._read[language]), theirs))
        return self._streams[language, speaker]

    def _passage(self, numbers: list[int], opening: list[str]) -> Passage | None:
        """Whole sentences are shown, so that a quote cannot leave out an "if" or a "not"."""
        sentences = [self._sentences[number] for number in numbers]
        first = last = self.lines[sentences[0][0]]
        parts, finish = [], first.finish
        for index, text in sentences:
            line = self.lines[index]
            if line.start - finish > PAUSE_SECONDS:
                return None
            parts.append(text if line.speaker == last.speaker else f"[{line.speaker}] {text}")
            last, finish = line, max(finish, line.finish)  # people talk over each other
        quote = _around(" ".join(parts), opening)
        found = Evidence(quote=quote, speaker=first.speaker, start=first.start, finish=finish, line_id=first.id or None)
        return Passage(sentences[0][0], sentences[-1][0], found)


def _words(text: str, language: str = "") -> list[str]:
    text = NOISE.sub(" ", text)
    return words(JOINTS.sub("", in_figures(text, language) if language else text))


def _is_long_enough(pieces: list[list[str]]) -> bool:
    size = sum(A_LETTER if UNSPACED_LETTER.match(word) else 1 for piece in pieces for word in piece)
    return size >= MIN_WORDS and all(piece[1:] for piece in pieces)


def _around(text: str, opening: list[str]) -> str:
    """Speech without full stops makes sentences of any length. Keeps the stretch where the quote begins."""
    if len(text) <= QUOTE_CHARS:
        return text
    spoken, wanted = text.split(), set(opening[:8])
    hits = [not wanted.isdisjoint(_words(word)) for word in spoken]
    begins = max(range(len(spoken)), key=lambda at: sum(hits[at : at + 8]))
    return ("… " if begins > 12 else "") + shorten(" ".join(spoken[max(begins - 12, 0) :]), QUOTE_CHARS)
