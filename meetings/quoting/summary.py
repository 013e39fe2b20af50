"""A summary made only of what people said, picked by the turns of phrase that English speakers use."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from meetings.quoting.search import terms
from meetings.summary.structure import ActionItem, Point, Summary
from meetings.transcript.lines import Said, clock

MAX_POINTS = 12

DECISION = re.compile(
    r"\b(we(?:'ve| have)? (?:decided|agreed)|(?:the|final|new) decision|decision(?::| is)|it's (?:decided|settled)"
    r"|(?:let's|we'll|we will|we're going to) (?:go with|stick with|keep|move|ship|launch|drop|use|switch|make it)"
    r"|we're going with)",
    re.I,
)
REVERSAL = re.compile(r"\b(instead|after all|scratch that|revers|no longer|change of plan|actually|rather than)", re.I)
UNSETTLED = re.compile(r"\b(if|whether|haven't|have not|hasn't|not yet|maybe|might)\b", re.I)
PROMISE = re.compile(r"\bI(?:'ll| will| can take|'m going to) (?!not\b|be\b|say\b|admit\b|bet\b|just\b)\w+ \w+", re.I)
OPEN = re.compile(r"\b(open question|still (?:need to|don't know|open|unclear)|to be decided|haven't decided)", re.I)
DUE = re.compile(
    r"\b(?:by|before) ((?:next |the )?(?:\w+day|tomorrow|tonight|end of (?:the )?\w+|\d+\w*))|\b(today|tomorrow)\b",
    re.I,
)


class Sentence(NamedTuple):
    line: Said
    text: str

    def __str__(self) -> str:
        return f"“{self.text}” ({self.line.speaker}, {clock(self.line.start)})"


def sentences(lines: Sequence[Said]) -> Iterator[Sentence]:
    for line in lines:
        for text in re.split(r"(?<=[.!?])\s+", line.text.replace("’", "'")):
            yield Sentence(line, text)


def decisions(lines: Sequence[Said]) -> list[Sentence]:
    """A later decision that takes back an earlier one on the same matter replaces it."""
    standing: list[Sentence] = []
    for said in sentences(lines):
        if DECISION.search(said.text) and not said.text.endswith("?") and not UNSETTLED.search(said.text):
            if REVERSAL.search(said.line.text):
                matter = set(terms(DECISION.sub("", said.text)))
                shared = [len(matter & set(terms(earlier.text))) for earlier in standing]
                if any(shared):
                    del standing[shared.index(max(shared))]
            standing.append(said)
    return standing[-MAX_POINTS:]


def promises(lines: Sequence[Said]) -> list[Sentence]:
    found = [said for said in sentences(lines) if PROMISE.search(said.text) and not UNSETTLED.search(said.text)]
    return found[-MAX_POINTS:]


def open_questions(lines: Sequence[Said]) -> list[Sentence]:
    return [said for said in sentences(lines) if OPEN.search(said.text)][-MAX_POINTS:]


def _action_item(said: Sentence) -> ActionItem:
    due = DUE.search(said.text)
    return ActionItem(
        text=f"“{said.text}” ({clock(said.line.start)})",
        owner=said.line.speaker,
        due=(due[1] or due[2]) if due else None,
    )


def quoted_summary(lines: Sequence[Said]) -> Summary:
    speakers = list(dict.fromkeys(line.speaker for line in lines))
    who = ", ".join(speakers[:8]) + (f" and {len(speakers) - 8} more" if len(speakers) > 8 else "")
    minutes = max(round(max((line.finish for line in lines), default=0) / 60), 1)
    summary = Summary(
        overview=f"A {minutes}-minute call with {who or 'nobody speaking'}.",
        decisions=[Point(text=str(said)) for said in decisions(lines)],
        action_items=[_action_item(said) for said in promises(lines)],
        open_questions=[Point(text=str(said)) for said in open_questions(lines)],
    )
    if not (summary.decisions or summary.action_items):
        fullest = sorted(sorted(lines, key=lambda line: -len(set(terms(line.text))))[:3], key=lambda line: line.start)
        summary.overview += "".join(f" {Sentence(line, line.text[:300])}" for line in fullest)
    return summary
