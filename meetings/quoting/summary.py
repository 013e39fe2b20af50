"""A summary made only of what people said, picked by the turns of phrase that English speakers use."""

import re
from collections.abc import Iterator, Sequence

from meetings.chat.text import shorten
from meetings.quoting.languages import ONLY_ENGLISH
from meetings.quoting.search import best_lines
from meetings.quoting.sentences import Sentence
from meetings.quoting.words import sentences_of, terms
from meetings.summary import deadlines
from meetings.summary.record import QUOTE_CHARS, Record
from meetings.summary.second_thoughts import SURE, note_second_thoughts
from meetings.summary.structure import ActionItem, Evidence, Notes, Progress
from meetings.transcript.lines import Said
from willow.text import one_line

MAX_POINTS = 12
MAX_BRIEF_POINTS = 5
ASKED_CHARS = 160

DECISION = re.compile(
    r"\b(we(?:['’]ve| have)? (?:decided|agreed)|(?:final|new) decision|decision(?::| is)|it['’]s (?:decided|settled)"
    r"|(?:let['’]s|we['’]ll|we will|we['’]re going to) (?:go with|go for|stick with|keep(?! \w+ing\b)|move(?! on| to\b)"
    r"|ship|launch|drop|use|switch|make it)|we['’]re going with)",
    re.I,
)
REVERSAL = re.compile(rf"{SURE.pattern}|\b(?:instead|actually|rather than)\b", re.I)
# Any two decisions may share these.
DECIDING = "decided agreed decision use keep make move stick switch"
UNSETTLED = re.compile(r"\b(if|whether|haven['’]t|have not|hasn['’]t|not yet|maybe|might)\b", re.I)
# What follows "I'll" when someone only says what they are about to do in the call, or makes no definite promise.
IN_PASSING = (
    "not|never|be|say|admit|bet|just|talk about|mention|address|start|begin|continue|go on|move on|come back"
    "|give you an|show you|tell you|hand over|stop|keep it|take (?:this|every) opportunity|do everything|let"
)
PROMISE = re.compile(rf"\bI(?:['’]ll| will| can take|['’]m going to) (?!(?:{IN_PASSING})\b)\w+ \w+", re.I)
OPEN = re.compile(
    r"\b(open question|still (?:need to|don['’]t know|open|unclear)|to be decided|haven['’]t decided)", re.I
)
BIDDING = re.compile(r"\b(find out|listen for|look out for|make sure|take notes?|ask|check|note|whether)\b", re.I)


def _saying(pattern: re.Pattern[str], lines: Sequence[Said]) -> Iterator[Sentence]:
    for line in lines:
        if pattern.search(line.text):
            yield from (Sentence(line, sentence) for sentence in sentences_of(line.text) if pattern.search(sentence))


def _settled(pattern: re.Pattern[str], lines: Sequence[Said]) -> list[Sentence]:
    return [said for said in _saying(pattern, lines) if not said.text.endswith("?") and not UNSETTLED.search(said.text)]


def reversals(lines: Sequence[Said]) -> dict[Sentence, Sentence]:
    """Decisions that were taken back, each with the one on the same matter that finally stood."""
    standing: dict[Sentence, set[str]] = {}
    replaced: dict[Sentence, Sentence] = {}
    for said in _settled(DECISION, lines):
        about = set(terms(REVERSAL.sub("", said.text))) - set(terms(DECIDING))
        if standing and REVERSAL.search(said.line.text):
            earlier = max(reversed(standing), key=lambda earlier: len(about & standing[earlier]))
            shared, fewest = len(about & standing[earlier]), min(len(about), len(standing[earlier]))
            enough = max(fewest / 3, 1) if SURE.search(said.line.text.lower()) else max(fewest / 2, 2)
            if shared >= enough:
                del standing[earlier]
                replaced = {old: said if new == earlier else new for old, new in replaced.items()} | {earlier: said}
        standing[said] = about
    return replaced


def decisions(lines: Sequence[Said]) -> list[Sentence]:
    replaced = reversals(lines)
    return [said for said in _settled(DECISION, lines) if said not in replaced][-MAX_POINTS:]


def promises(lines: Sequence[Said]) -> list[Sentence]:
    return _settled(PROMISE, lines)[-MAX_POINTS:]


def open_questions(lines: Sequence[Said]) -> list[Sentence]:
    return list(_saying(OPEN, lines))[-MAX_POINTS:]


def gist(line: Said, question: str, limit: int) -> Sentence:
    """Of a long line, the stretch from its best sentence on."""
    if len(line.text) <= limit:
        return Sentence(line, line.text)
    wanted, sentences = set(terms(question)), sentences_of(line.text)
    first = max(range(len(sentences)), key=lambda index: len(wanted.intersection(terms(sentences[index]))))
    return Sentence(line, shorten(" ".join(sentences[first:]), limit))


def closest(record: Record, question: str) -> Evidence | None:
    """The one line that bears most on it, if any does."""
    best = best_lines([(line.speaker, line.text) for line in record.lines], question, 1, record.terms)
    return gist(record.lines[best[0]], question, QUOTE_CHARS).evidence() if best else None


def progress(record: Record) -> list[Progress]:
    points = [one_line(point) for line in record.brief.splitlines() for point in sentences_of(line)]
    points = [point for point in points if terms(BIDDING.sub("", point))]
    return [progress_on(asked, record) for asked in points[:MAX_BRIEF_POINTS]]


def progress_on(asked: str, record: Record) -> Progress:
    evidence = closest(record, BIDDING.sub("", asked))
    return Progress(asked=shorten(asked, ASKED_CHARS), text=evidence.quote if evidence else "", evidence=evidence)


def bare_overview(lines: Sequence[Said]) -> str:
    speakers = list(dict.fromkeys(line.speaker for line in lines))
    who = ", ".join(speakers[:8]) + (f" and {len(speakers) - 8} more" if len(speakers) > 8 else "")
    minutes = max(round(max((line.finish for line in lines), default=0) / 60), 1)
    return f"A {minutes}-minute call with {who or 'nobody speaking'}."


def _action_item(said: Sentence, record: Record) -> ActionItem:
    due = next(iter(deadlines.spoken_in(said.text)), None)
    due_on = deadlines.day_meant(due, record.day) if due else None
    return ActionItem(**dict(said.point()), owner=said.line.speaker, due=due, due_on=due_on)


def quoted_notes(record: Record) -> Notes:
    lines = record.lines
    notes = Notes(
        overview=bare_overview(record.said),
        decisions=[said.point() for said in decisions(lines)],
        action_items=[_action_item(said, record) for said in promises(lines)],
        open_questions=[said.point() for said in open_questions(lines)],
        progress=progress(record),
    )
    note_second_thoughts([*notes.decisions, *notes.action_items], lines)
    if not record.is_english:
        notes.caveats.append(f"{ONLY_ENGLISH}, so some may be missing here.")
    if not (notes.decisions or notes.action_items):
        fullest = sorted(sorted(lines, key=lambda line: -len(set(terms(line.text))))[:3], key=lambda line: line.start)
        notes.overview += "".join(f" {Sentence(line, shorten(line.text, 300))}" for line in fullest)
    return notes
