"""Lines of "Name: words", with or without times; and speech with no names at all, as Whisper saves it."""

import re
from collections import Counter

from meetings.transcript.files.cues import TIME, UNKNOWN, Cue, Transcript, is_sentence, seconds
from meetings.transcript.files.names import Labelled, is_name, label_of, may_name_a_speaker, speakers_in
from meetings.transcript.files.rows import LEFT_OUT_ABOVE, Row, in_doubt, texts
from willow.errors import Refusal

LEADING_TIME = re.compile(rf"[\[(]?({TIME})(?: ?[-–] ?{TIME})?[\])]?(?: [-|])?(?: |$)")
TIME_BY_THE_NAME = re.compile(rf"([^:]{{1,160}}?)(?: [\[(]({TIME})[\])] ?:| ({TIME}):(?= |$)|: \[({TIME})\])")
FRONT_MATTER = re.compile(
    r"\W*(attendees|date|duration|location|meeting|participants|source|subject|time|title|topic|transcript)\W*:", re.I
)
NOTES, TRANSCRIPT = re.compile(r"\W*(?:Summary|Notes)", re.I), re.compile(r"\W*Transcript\W*", re.I)
NOT_SPOKEN = re.compile(r"^\s*(?:[-*•] |\d+\. )|[#<>{}|=_\\\t`]|://|\*\*|\w[,;]\w+[,;]\w")


def read(rows: list[Row]) -> Transcript | None:
    first = _where_speech_begins(rows)
    said, starts, on_the_line = _without_times(rows[first:])
    if not said:
        return None
    labels = speakers_in(texts(said))
    if not any(labels) and 2 * sum(on_the_line) <= len(said) and (starts[0] is None or not _is_spoken(said)):
        return None
    mostly_named = 2 * sum(map(bool, labels)) >= len(said)
    takes_turns = labels[0] and len({label.name for label in labels if label}) > 1
    if not (mostly_named or takes_turns) and 2 * sum(on_the_line) <= len(said):
        _refuse_lone_names(said)
    if not any(on_the_line) and _is_a_document(labels, said):
        raise Refusal("This reads as notes or a document, and not as a transcript: hardly anyone in it speaks twice.")
    topics = _topics(labels, on_the_line)
    cues, doubts, speaker, waiting = [], [], UNKNOWN, None
    for row, start, label in zip(said, starts, labels, strict=True):
        text, waiting = row.text, waiting if start is None else start
        if label and (label.name not in topics or start is not None):
            speaker, text = label
        elif speaker != UNKNOWN and (label_of(text) or (mostly_named and may_name_a_speaker(text))):
            doubts.append(row)
        if text:
            cues.append(Cue(speaker, text, waiting))
            waiting = None
    header = texts(rows[:first])
    more_than_a_title = sum(not FRONT_MATTER.match(line) for line in header) > 2
    return Transcript(cues, header, [LEFT_OUT_ABOVE] * more_than_a_title + in_doubt(doubts))


def read_bare_speech(rows: list[Row]) -> Transcript | None:
    _refuse_lone_names(rows)
    return Transcript([Cue(UNKNOWN, row.text) for row in rows]) if _is_spoken(rows) else None


def _topics(labels: list[Labelled | None], on_the_line: list[bool]) -> set[str]:
    """Where speakers come with a time, a lone "Budget:" without one goes on from the line before."""
    timed = Counter(label.name for label, has_time in zip(labels, on_the_line, strict=True) if label and has_time)
    counts = Counter(label.name for label in labels if label)
    if timed.total() < max(counts.total() / 2, 2):
        return set()
    lone = (name for name, count in counts.items() if count == 1 and name not in timed)
    return {name for name in lone if " " not in name or not is_name(name)}


def _refuse_lone_names(rows: list[Row]) -> None:
    """A name with neither a colon nor a time cannot be told from a short answer."""
    alone = Counter(row.text for row in rows if row.text[-1].isalpha() and ":" not in row.text and is_name(row.text))
    if sum(count for text, count in alone.items() if count > 1 and text != text.lower()) > len(rows) / 10:
        raise Refusal('Names seem to stand on lines of their own. Write each as "Name:", with a colon.')


def _is_spoken(rows: list[Row]) -> bool:
    """Sentences, with next to none of the marks of a document, a table or a program."""
    marked = sum(bool(NOT_SPOKEN.search(row.text) or row.raw.startswith(("#", "**"))) for row in rows)
    return marked <= len(rows) / 20 and sum(is_sentence(row.text) or ". " in row.text for row in rows) >= len(rows) / 4


def _is_a_document(labels: list[Labelled | None], rows: list[Row]) -> bool:
    """A document has labels too, but each comes once, and either among headings and lists or in many words."""
    counts = Counter(label.name for label in labels if label)
    marked = sum(
        row.raw.lstrip().startswith(("#", "- ", "* ")) and not each for row, each in zip(rows, labels, strict=True)
    )
    has_headings = any(row.raw.startswith("#") for row in rows)
    wordy = sum(name.count(" ") > 1 and not is_name(name) for name in counts)
    is_document = (has_headings and marked > 2) or (len(counts) > 5 and wordy > len(counts) / 2)
    return is_document and len(counts) > counts.total() * 2 / 3


def _where_speech_begins(rows: list[Row]) -> int:
    """Below any notes, title and fields. A sentence is none of these, so that no speech is lost."""
    lines, first = texts(rows), 0
    heading = next((at for at, line in enumerate(lines) if TRANSCRIPT.fullmatch(line)), 0)
    notes = next((at for at, line in enumerate(lines[:heading]) if NOTES.fullmatch(line)), None)
    if notes is not None and not any(label_of(line) and is_sentence(line) for line in lines[:notes]):
        first = heading + 1
    for at, line in enumerate(lines[first : first + 30], first):
        if FRONT_MATTER.match(line):
            first = at + 1
        elif LEADING_TIME.match(line) or TIME_BY_THE_NAME.match(line) or is_sentence(line):
            return at if LEADING_TIME.match(line) or label_of(line) or _opens_a_script(lines[at:]) else first
        elif label_of(line) and not rows[at].raw.startswith("#"):
            return at
    return first


def _opens_a_script(lines: list[str]) -> bool:
    return any(label_of(line) for line in lines[:3]) or bool(TIME_BY_THE_NAME.match(lines[0]))


def _without_times(rows: list[Row]) -> tuple[list[Row], list[float | None], list[bool]]:
    """Each row that has words, its time, and whether that stood on its own line rather than above it."""
    said: list[Row] = []
    starts, on_the_line, start, untimed = [], [], None, True
    for row in rows:
        text = row.text
        if (time := LEADING_TIME.match(text)) and not (untimed and said and _goes_on(said[-1].text, time)):
            start, text = seconds(time[1]), text[time.end() :]
        elif (time := TIME_BY_THE_NAME.match(text)) and label_of(f"{time[1]}:"):
            start, text = seconds(time[2] or time[3] or time[4]), f"{time[1]}: {text[time.end() :].lstrip()}".rstrip()
        else:
            time = None
        untimed &= not time
        if text:
            said.append(row._replace(text=text))
            starts.append(start)
            on_the_line.append(bool(time))
            start = None
    return said, starts, on_the_line


def _goes_on(before: str, time: re.Match[str]) -> bool:
    """Speech that was wrapped: "We meet at", and then "10:30 tomorrow"."""
    rest = time.string[time.end() :]
    return before[-1].isalpha() and time[0][0].isdecimal() and bool(rest) and not label_of(rest)
