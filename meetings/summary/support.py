"""Whether a sentence that an agent wrote keeps to what was said. This compares words; it cannot read meaning."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import regex

from meetings.quoting.languages import SMALL_WORDS
from meetings.quoting.words import COMMON, sentences_of, stem, words
from meetings.summary.deadlines import MONTHS, WEEKDAYS
from meetings.transcript.lines import Said

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: value for value, word in enumerate(SMALL.split())} | {
    word: 10 * value for value, word in enumerate(TENS.split(), 2)
}
FIGURES = {"hundred", "thousand", "million", "billion", "today", "tomorrow"} | {
    name.casefold() for name in (*WEEKDAYS, *MONTHS) if name != "May"
}
# Words with which anyone reports on a meeting, whether or not they were said in it.
REPORTING = (
    "team group participants attendees meeting call short brief discussion covered reviewed agreed decided decision"
    " confirmed settled planned focused main topics several including regarding remains whether should needs instead"
)
# A capital shows a name, except at the start of a sentence; there, what follows must show it.
NAME = regex.compile(
    r"(?<=[^.!?:]\s+[(“\"]?)\p{Lu}\w+|\b\p{Lu}\w+(?= (?:will|agreed|approved|said|promised|is to|and \p{Lu}\w+)\b)"
)
ADDRESS = regex.compile(r"\S+@\S+\w|\b(?:https?://|www\.)\S+\w|\b[\w-]+\.\p{L}{2,}\b")
NEGATION = re.compile(
    r"\b(?:not|never|cannot|nobody|none|nothing|neither|without|no(?= \w)(?! problem))\b|n['’]t\b", re.I
)
HEDGE = re.compile(r"\b(?:if|unless|whether|maybe|perhaps|might)\b|\?", re.I)
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")


@lru_cache(maxsize=100_000)
def _key(word: str) -> str:
    """Loose enough for the endings of languages that have no stemmer here."""
    if word in NUMBERS:
        return str(NUMBERS[word])
    if word[0].isdigit():
        return ORDINAL.sub("", word)
    return stem(word)[: 2 if "가" <= word[0] <= "힣" else 6]  # a Korean letter is a syllable


def keys(text: str) -> set[str]:
    spoken = words(text)
    pairs = pairwise(spoken) if not set(TENS.split()).isdisjoint(spoken) else ()
    compounds = {str(NUMBERS[a] + NUMBERS[b]) for a, b in pairs if NUMBERS.get(a, 0) >= 20 and NUMBERS.get(b, 10) < 10}
    return set(map(_key, set(spoken))) | compounds


@lru_cache(maxsize=1)
def _reporting() -> set[str]:
    return keys(REPORTING)


def matter(text: str) -> set[str]:
    """What a sentence is about."""
    return {_key(word) for word in words(text) if word not in COMMON and word not in SMALL_WORDS} - _reporting()


def figures(text: str) -> set[str]:
    counted = (word for word in words(text) if word in FIGURES or word[0].isdigit() or NUMBERS.get(word, 0) > 3)
    return set(map(_key, counted))


class Source:
    """Some lines, to hold sentences against."""

    def __init__(self, lines: Iterable[Said] = (), extra: str = "") -> None:
        self.text = "\n".join([*(f"{line.speaker}: {line.text}" for line in lines), extra])
        self.keys = keys(self.text)

    def share_of(self, text: str) -> float:
        wanted = matter(text)
        return len(wanted & self.keys) / len(wanted) if wanted else 1

    def bears_out(self, text: str, share: float, *, names: "Source | None" = None) -> bool:
        """Every figure, day, address and name is there, and that share of all words. A name may be among `names`."""
        named = matter(" ".join(NAME.findall(text)))
        return self.has_the_facts_of(text) and self.share_of(text) >= share and named <= (names or self).keys

    def has_the_facts_of(self, text: str) -> bool:
        addresses = ADDRESS.findall(text)
        return figures(text) <= self.keys and all(address.casefold() in self.text.casefold() for address in addresses)


def turns_around(text: str, quote: str) -> bool:
    """Whether one denies what the other states, going by the clause of the quote that is most like the text."""
    clauses = [clause for sentence in sentences_of(quote) for clause in re.split(r"[,;] | but | so ", sentence)]
    closest = max(clauses, key=lambda clause: len(matter(clause) & matter(text)), default="")
    return bool(NEGATION.search(closest)) != bool(NEGATION.search(text))


def drops_a_doubt(text: str, quote: str) -> bool:
    return bool(HEDGE.search(quote)) and not HEDGE.search(text)
