"""The bringer's corrections of a transcript, as they are stored with its meeting and applied to any text."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Self

import regex
from pydantic import Field, model_validator

from meetings.text.words import UNSPACED
from willow.models import pepper
from willow.text import Line, digest
from willow.validation import Input

LETTER = rf"[\w--[{UNSPACED}]]"
# A `name` that starts so stands for a person who was erased. Their label must not be kept, so `speaker` is its key.
ERASED = "erased:"


def label_key(label: str) -> str:
    """It fits that very spelling alone, since "Guest (2)" is not "Guest"."""
    return digest(pepper(), "label", label)


class Correction(Input):
    """Either `find` and `replace`, or `speaker` and `name`."""

    find: Line = Field("", max_length=100, title="Heard as", description="Whole words, in any case.")
    replace: Line = Field("", max_length=100, title="Should be")
    speaker: Line = Field("", max_length=200)
    name: Line = Field("", max_length=200, title="Their name")

    @model_validator(mode="after")
    def _is_one_pair(self) -> Self:
        given = tuple(map(bool, (self.find, self.replace, self.speaker, self.name)))
        if given not in ((True, True, False, False), (False, False, True, True)):
            raise ValueError("Give both the word and what it should be, or both the speaker and their name.")
        return self

    def of_speech(self, text: str) -> str:
        return swapped(text, self.find, self.replace) if self.find else text

    def of_speaker(self, name: str) -> str:
        label = label_key(name) if self.name.startswith(ERASED) else name
        return self.name if self.speaker and label == self.speaker else name


@lru_cache(maxsize=256)
def _pattern(old: str, new: str, any_case: bool) -> regex.Pattern[str]:
    edge = rf"(?:(?<!{LETTER})|(?!{LETTER}))"
    # What is right already is passed over, or correcting "Acme" to "Acme Corp" would make "Acme Corp Corp".
    right = rf"(?-i:{regex.escape(new)}){edge}(*SKIP)(*FAIL)|" if len(new) > len(old) else ""
    return regex.compile(rf"{edge}(?:{right}{regex.escape(old)}{edge})", regex.V1 | (regex.I if any_case else 0))


def swapped(text: str, old: str, new: str, *, any_case: bool = True) -> str:
    return _pattern(old, new, any_case).sub(lambda _: new, text)


def speech(text: str, corrections: Iterable[Correction]) -> str:
    for each in corrections:
        text = each.of_speech(text)
    return text


def speaker(name: str, corrections: Iterable[Correction]) -> str:
    for each in corrections:
        name = each.of_speaker(name)
    return name
