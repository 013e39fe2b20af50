"""Finds remarks that may have taken back a decision or a promise. Only a reader can tell, so both are shown."""

import re
from collections.abc import Iterator, Sequence

from meetings.quoting.languages import TAKEN_BACK
from meetings.quoting.sentences import Sentence
from meetings.quoting.words import sentences_of
from meetings.summary.structure import Evidence, Point
from meetings.summary.support import NEGATION, matter, turns_around
from meetings.transcript.lines import Said

# These are matched against lower case, which is several times quicker than ignoring case.
SURE = re.compile(
    r"\b(?:instead(?! of)|after all|scratch that|forget (?:that|it)|never ?mind|take that back|revers\w+|no longer"
    r"|change of plans?|changed? (?:my|our) minds?|second thoughts?)\b"
)
PHRASES = re.compile(f"{SURE.pattern}|{TAKEN_BACK.pattern}")
# A bare "scratch that" is about what was said this recently.
JUST_SAID_SECONDS = 5


def note_second_thoughts(points: Sequence[Point], lines: Sequence[Said]) -> None:
    remarks = list(_remarks(lines)) if points else []
    for point in points:
        if evidence := point.evidence:
            said = matter(evidence.quote)
            found = (remark for remark, about in reversed(remarks) if _undoes(remark, about, evidence, said))
            point.later = next((remark.evidence() for remark in found), None)


def _remarks(lines: Sequence[Said]) -> Iterator[tuple[Sentence, set[str]]]:
    """Sentences with such a phrase or a "not", each with what it is about."""
    for line in lines:
        sentences = sentences_of(line.text) if _doubts(line.text) else []
        for at, text in enumerate(sentences):
            if _doubts(text):
                if not _about(text):  # "Scratch that." goes with what follows it
                    text = " ".join(sentences[at : at + 2])
                yield Sentence(line, text), _about(text)


def _doubts(text: str) -> bool:
    return bool(NEGATION.search(text) or PHRASES.search(text.lower()))


def _about(text: str) -> set[str]:
    return matter(PHRASES.sub(" ", text.lower())) - {"actual", "sorri", "wait"}


def _undoes(remark: Sentence, about: set[str], evidence: Evidence, said: set[str]) -> bool:
    shared, line = len(said & about), remark.line
    if (about and shared < 2) or line.start < evidence.start or remark.text in evidence.quote:
        return False
    if line.start == evidence.start and line.text.find(remark.text) <= line.text.find(evidence.quote.strip("… ")):
        return False
    if not PHRASES.search(remark.text.lower()):
        return shared >= 0.75 * len(said) > 0 and turns_around(evidence.quote, remark.text)
    return 3 * shared >= min(len(said), len(about)) if about else line.start - evidence.finish < JUST_SAID_SECONDS
