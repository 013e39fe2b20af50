"""Notes made only of what people said."""

import re
from collections.abc import Sequence

from meetings.summary.notes import ActionItem, Notes, Point, Progress
from meetings.text import deadlines
from meetings.text.chat import shorten
from meetings.text.languages import ONLY_ENGLISH, in_another_language
from meetings.text.ranking import best_lines
from meetings.text.words import sentences_of, terms
from meetings.transcript import picking
from meetings.transcript.lines import Said
from meetings.transcript.quotes import QUOTE_CHARS, Evidence
from meetings.transcript.record import Record
from meetings.transcript.sentences import Sentence, gist, sentences_in
from willow.text import one_line

MAX_POINTS = 40
MAX_BRIEF_POINTS = 5
ASKED_CHARS = 160

BIDDING = re.compile(r"\b(find out|listen for|look out for|make sure|take notes?|ask|check|note|whether)\b", re.I)
# A sentence of the brief that says how to behave, and not what to listen for.
INSTRUCTION = re.compile(
    r"^\W*(?:(?:and|also|please) )*"
    r"(?:write|keep|use|translate|format|send|answer|reply|be|stay|don['’]t|do not|never)\b"
    r"|\b(?:the|your) (?:notes|summary)\b",
    re.I,
)


def closest(record: Record, question: str) -> Evidence | None:
    """The one line that bears most on it, if any does."""
    best = best_lines([(line.speaker, line.text) for line in record.lines], question, 1, record.terms)
    return gist(record.lines[best[0]], question, QUOTE_CHARS).evidence() if best else None


def _progress(record: Record) -> list[Progress]:
    points = [one_line(point) for line in record.brief.splitlines() for point in sentences_of(line)]
    points = [point for point in points if terms(BIDDING.sub("", point)) and not INSTRUCTION.search(point)]
    found = [(asked, closest(record, BIDDING.sub("", asked))) for asked in points[:MAX_BRIEF_POINTS]]
    return [
        Progress(asked=shorten(asked, ASKED_CHARS), text=evidence.quote if evidence else "", evidence=evidence)
        for asked, evidence in found
    ]


def bare_overview(lines: Sequence[Said]) -> str:
    speakers = list(dict.fromkeys(line.speaker for line in lines))
    who = ", ".join(speakers[:8]) + (f" and {len(speakers) - 8} more" if len(speakers) > 8 else "")
    minutes = max(round(max((line.finish for line in lines), default=0) / 60), 1)
    return f"A {minutes}-minute call with {who or 'nobody speaking'}."


def _point(said: Sentence) -> Point:
    return Point(text=said.evidence().quote, evidence=said.evidence())


def _action_item(said: Sentence, record: Record) -> ActionItem:
    spoken = deadlines.spoken_in(said.text)
    due, due_on = deadlines.as_said(spoken[0], [said.text], record.day) if spoken else (None, None)
    return ActionItem(**dict(_point(said)), owner=said.line.speaker, due=due, due_on=due_on)


def quoted_notes(record: Record) -> Notes:
    lines, sentences = record.lines, sentences_in(record.lines)
    picked = decided, promised, left_open = [
        pick(sentences) for pick in (picking.decisions, picking.promises, picking.open_questions)
    ]
    notes = Notes(
        basis="excerpts",
        overview=bare_overview(record.said),
        decisions=[_point(said) for said in decided[:MAX_POINTS]],
        action_items=[_action_item(said, record) for said in promised[:MAX_POINTS]],
        open_questions=[_point(said) for said in left_open[:MAX_POINTS]],
        progress=_progress(record),
    )
    if more := sum(len(each[MAX_POINTS:]) for each in picked):
        notes.caveats.append(f"Only the first {MAX_POINTS} of each kind are shown; the transcript has {more} more.")
    if in_another_language(" ".join(line.text for line in lines[:: len(lines) // 50 + 1])):
        notes.caveats.append(f"{ONLY_ENGLISH}, so some may be missing here.")
    if not (notes.decisions or notes.action_items):
        fullest = sorted(sorted(lines, key=lambda line: -len(set(terms(line.text))))[:3], key=lambda line: line.start)
        notes.overview += "".join(f" {Sentence(line, shorten(line.text, 300))}" for line in fullest)
    return notes
