"""Finds an agent's name in speech, as a transcriber might have written it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import jellyfish

from meetings.text.words import COMMON

# Too usual at the start of a sentence to be taken for a name that sounds like them.
USUAL = COMMON | {"same", "sure", "right", "sorry", "look", "see", "wait", "maybe", "hello", "next", "anyway", "good"}
SPELLINGS = str.maketrans({"c": "k", "x": "ks", "y": "i", "z": "s"})
UNLIKE = float("inf")


def letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def find_name(name: str, words: Sequence[str], others: Iterable[str] = ()) -> Iterator[tuple[int, int]]:
    """Each run of words that may be the name, as its first index and the one after its last."""
    wanted, length = letters(name), len(name.split())
    taken = {letters(part) for other in others for part in (other, *other.split()[:1])}

    def distance(first: int, end: int) -> float:
        return _distance("".join(words[first:end]), wanted)

    for first in range(len(words)):
        # One word is often heard as two, and two as one.
        for end in range(first + 1, min(first + length + 1, len(words)) + 1):
            # A neighbouring word, such as "the", must not pass for a part of the name.
            if (off := distance(first, end)) == UNLIKE or min(
                distance(first + 1, end), distance(first, end - 1)
            ) <= off:
                continue
            heard = "".join(words[first:end])
            if heard not in taken and (heard == wanted or not USUAL.issuperset(words[first:end])):
                yield first, end


@lru_cache(maxsize=20_000)
def _distance(heard: str, name: str) -> float:
    """How many letters are wrong, or UNLIKE unless it is the name or a clear mishearing of it."""
    if not heard or abs(len(heard) - len(name)) > max(len(name) // 4, 1):
        return UNLIKE
    spelling = jellyfish.damerau_levenshtein_distance(heard.translate(SPELLINGS), name.translate(SPELLINGS))
    sound = jellyfish.levenshtein_distance(_sound(heard), _sound(name))
    # A long name can lose a whole sound and still be nothing else.
    alike = sound <= (len(name) >= 9) + (len(name) >= 12) and spelling <= (len(name) + 2) // 3
    return spelling if alike or spelling <= len(name) // 6 else UNLIKE


def _sound(word: str) -> str:
    """Metaphone keeps an opening vowel, which is the sound that a transcriber is least sure of."""
    return re.sub(r"^[AEIOU]", "A", jellyfish.metaphone(word)) or word
