"""Tells "Name: words" from speech that happens to hold a colon. The file as a whole decides, not one line."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from meetings.transcript.files.cues import MAX_NAME

# An aside is taken whole or not at all, or each would double the time.
LABELLED = re.compile(r"((?>\([^()]{0,80}\)|[^:：]){1,160}?) ?(?:: |：|:(?=[^\W\d])|:$)")
ASIDE = re.compile(r"\([^()]*\)")
PARTICLE = re.compile(r"a[lt]|and|bin(?:ti)?|d[aeiou]s?|de[lnr]|della|el?|for|from|l[ae]|of|te[nr]|the|und|v[ao]n|y|zu")
SPEECH = re.compile(
    r"\b(?:and|are|be|by|have|here|I|is|it|more|said|so|that|this|to|until|was|we|what|you|(?:about|around|at)$)\b",
    re.I,
)
HEADING = re.compile(
    r"action items?|agenda(?: item.*)?|decisions?|example|next steps?|notes?|summary|to-?do|update|\d+[.)] .*", re.I
)
NOBODY = re.compile(rf"{HEADING.pattern}|.*[?。，？！].*|[\W\d]{{0,5}}", re.I)


class Labelled(NamedTuple):
    name: str
    text: str


@lru_cache(1024)
def is_name(label: str) -> bool:
    """Whether it is written as names are: "3M - Karen Olsen", "Ana de la Cruz (she/her)", "1415***0101"."""
    words = ASIDE.sub("", label).split() or [label]
    capitals = not any(word[0].islower() and word.islower() and not PARTICLE.fullmatch(word) for word in words)
    return capitals and not PARTICLE.fullmatch(words[-1]) and not NOBODY.fullmatch(label)


@lru_cache(1024)
def is_speech(label: str) -> bool:
    """Speech that was wrapped may start a line with "One more thing:", or end one with "at 11:00"."""
    if is_name(label):
        return False
    if NOBODY.fullmatch(label) or "!" in label:
        return True
    words = ASIDE.sub("", label).split() or [label]
    begins_with_a_name = len(words) > 2 and words[1][0].isupper() and not SPEECH.search(" ".join(words[:2]))
    return words[-1].islower() and not begins_with_a_name and bool(SPEECH.search(" ".join(words)))


def is_stamp(pattern: re.Pattern[str], text: str) -> bool:
    """A service writes "Ann left the meeting", but somebody said "I think Ann left the meeting"."""
    return bool((found := pattern.fullmatch(text)) and not SPEECH.search(found["who"] or ""))


def _split(text: str) -> Labelled | None:
    found = LABELLED.match(text) if ":" in text or "：" in text else None
    name = found[1].strip("*-•> ") if found else ""
    return Labelled(name[:MAX_NAME], text[found.end() :].lstrip("* ")) if found and name else None


def label_of(text: str) -> Labelled | None:
    return label if (label := _split(text)) and not is_speech(label.name) else None


def may_name_a_speaker(text: str) -> bool:
    return bool((label := _split(text)) and label.text and not HEADING.fullmatch(label.name))


def speakers_in(texts: Sequence[str]) -> list[Labelled | None]:
    """Who each text names as its speaker. All are None if the file names nobody."""
    labels = list(map(_split, texts))
    counts = Counter(label.name for label in labels if label)
    if counts.total() >= 0.9 * len(texts):  # each line has a name, and people call themselves anything
        names = {
            name for name, count in counts.items() if not is_speech(name) or (count > 1 and not NOBODY.fullmatch(name))
        }
    else:
        names = {
            name for name, count in counts.items() if not is_speech(name) and (count > 1 or _may_stand_alone(name))
        }
        share, opening = sum(counts[name] for name in names) / len(texts), labels[0].name if labels[0] else ""
        opens_with_a_name = (
            bool(opening)
            and not is_speech(opening)
            and (is_name(opening) or bool(names - {opening}) or counts[opening] > 1)
        )
        take_turns = sum(counts[name] > 1 and is_name(name) for name in names) > 1 or (len(names) > 1 and share >= 0.2)
        names = names | {opening} if opens_with_a_name else names if take_turns or share >= 0.5 else set()
    return [label if label and label.name in names else None for label in labels]


def _may_stand_alone(name: str) -> bool:
    """People do write their names in small letters, but "Three things today" is how a sentence begins."""
    words = name.split()
    return is_name(name) or len(words) <= (2 if name == name.capitalize() else 6)
