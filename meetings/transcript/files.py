"""Reads transcript files as Zoom, Teams and Meet save them: WebVTT, SubRip, SubViewer, or lines of "Name: text"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from willow.errors import Refusal
from willow.text import one_line, storable, unescape

MAX_BYTES = 5 * 1024 * 1024
MAX_LINES = 100_000
WORDS_A_SECOND = 2.5
DAY = 24 * 3600

# The byte-order marks of joined files, the marks of writing direction, and the colours of text copied from a terminal.
UNSEEN = re.compile(r"[\ufeff\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]|\x1b\[[\d;]*m")
TIME = r"(?:\d\d?:\d\d?:\d\d?|\d\d?:\d\d)(?:[.,]\d{1,3})?(?: ?[AP]M\b)?"
CUE_TIMES = re.compile(rf"({TIME})(?: ?--> ?|(?<=\.\d{{3}}),)({TIME})")  # Meet's SubViewer files have the comma
# Teams' Word files do not pad their times, as in 0:0:5.0, and put the name on the next line.
UNPADDED = re.compile(r"\d:\d:")
VOICE = re.compile(r"<v[\w.]* ([^>]+)>")
TAG = re.compile(r"</?(?:[vcibu]|lang|font)\b[^<>]*>|<\d[\d:.]*>")
# A name starts with a digit only when it is the number of someone who dialled in.
NAMED = re.compile(r"(?P<name>[^:：.!?\d][^:：!?]{0,79}?|\d[\d* -]{5,18}\d) ?(?:: |：|:(?=[^\W\d])|:$)(?P<text>.*)")
LEADING_TIME = re.compile(rf"[\[(]?({TIME})[\])]?(?: -)?(?: |$)")
TIME_AFTER_NAME = re.compile(rf"^([^:]{{1,80}}?) [\[(]({TIME})[\])] ?:")
# A heading above what was said: Teams writes "Name 0:03", Zoom "[Name] 10:02:11".
HEADING = re.compile(rf"\[?(?P<name>[^:\[\]!?]{{1,60}}?)\]? \(?(?P<time>{TIME})\)?")
ORDINARY = re.compile(r"\b(?:and|are|at|by|is|it|more|that|this|to|until|we)\b", re.I)

# What Teams and Meet write around the speech, and the fields that people put above it.
STAMP = re.compile(
    rf"[^:]{{1,60}} (started|stopped) transcription|(Meeting|Transcription) ended after {TIME}.{{0,4}}"
    r"|This editable transcript was computer generated.*"
)
FRONT_MATTER = re.compile(
    r"\W*(attendees|date|duration|meeting|participants|subject|time|title|topic|transcript)\W*:", re.I
)


@dataclass(frozen=True)
class Cue:
    speaker: str
    text: str
    start: float | None = None
    finish: float | None = None

    @property
    def is_chat(self) -> bool:
        return self.speaker.casefold().endswith(" (chat)")


def read_transcript(content: bytes) -> list[Cue]:
    """Every cue that comes back has a start and a finish; where the file gives none, speech takes its usual time."""
    if len(content) > MAX_BYTES:
        raise Refusal(f"The transcript is over the limit of {MAX_BYTES // 1024 // 1024} MB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal("The transcript is not UTF-8 text. Save it as UTF-8 (.vtt, .srt or .txt) and try again.")
    if len(lines := UNSEEN.sub("", storable(text)).splitlines()) > MAX_LINES:
        raise Refusal(f"The transcript is over the limit of {MAX_LINES:,} lines.")
    lines = list(map(one_line, lines))
    cues = [cue for cue in (_subtitles if any(map(CUE_TIMES.match, lines)) else _script)(lines) if cue.text]
    if not cues:
        raise Refusal('No speech was found. Use WebVTT, SubRip, or lines such as "Name: what they said".')
    return list(_timed(cues))


def _seconds(time: str) -> float:
    parts = [float(part) for part in time.rstrip(" APM").replace(",", ".").split(":")]
    if time.endswith("M"):  # the time of day, so hours come first
        parts = [parts[0] % 12 + 12 * time.endswith("PM"), *parts[1:], 0][:3]
    return sum(part * 60.0**place for place, part in enumerate(reversed(parts)))


def _is_name(text: str) -> bool:
    """Speech that was wrapped may start a line with "One more thing:", or end one with "at 11:00"."""
    parts = text.split()
    return len(parts) <= 6 and not (text[-1:].islower() and parts[-1].islower() and ORDINARY.search(text))


def _named(text: str) -> tuple[str, str] | None:
    found = NAMED.fullmatch(text)
    if found and _is_name(found["name"]):
        return found["name"].strip("*- "), found["text"].lstrip("* ")
    return None


def _heading(line: str) -> re.Match[str] | None:
    return found if (found := HEADING.fullmatch(line)) and _is_name(found["name"]) else None


def _subtitles(lines: list[str]) -> Iterator[Cue]:
    speaker = "Speaker"
    starts = [number for number, line in enumerate(lines) if CUE_TIMES.match(line)]
    names_above = any(UNPADDED.match(lines[number]) for number in starts)
    for number, next_number in zip(starts, [*starts[1:], len(lines)], strict=True):
        block = "\n".join(lines[number + 1 : next_number]).strip().split("\n\n")[0].split("\n")
        if (
            next_number < len(lines)
            and len(block) > 1
            and block[-1] == lines[next_number - 1]
            and block[-1].isdecimal()
        ):
            block.pop()  # the next cue's number, with no empty line before it
        if block[0].isdecimal() and block[0] == lines[next_number - 1] and next_number < len(lines):
            continue  # this cue is empty
        if len(block) > 1 and (bracketed := re.fullmatch(r"\((.{1,80})\)", block[0])):  # Meet
            block = [f"<v {bracketed[1]}>", *block[1:]]
        elif len(block) > 1 and names_above:
            block = [f"<v {block[0]}>", *block[1:]]
        start, finish = map(_seconds, CUE_TIMES.findall(lines[number])[0])
        # Two people who speak at once share a cue, and here its time.
        turns = re.split(r"\n(?=<v[ .]|- )", "\n".join(block))
        share = (finish - start) / len(turns)
        for before, turn in enumerate(turns):
            text = one_line(unescape(TAG.sub("", turn)))
            if voice := VOICE.match(turn):
                speaker = one_line(unescape(voice[1]))
            elif named := _named(text):
                speaker, text = named
            yield Cue(speaker[:200], text, start + before * share, finish - (len(turns) - 1 - before) * share)


def _script(lines: list[str]) -> Iterator[Cue]:
    speaker, start = "", None
    lines = [TIME_AFTER_NAME.sub(r"\2 \1:", line) for line in lines if not STAMP.fullmatch(line)]
    headed = sum(bool(_heading(line)) for line in lines) > sum(bool(_named(line)) for line in lines)
    under_heading = False
    for line in filter(None, lines):
        if not speaker and FRONT_MATTER.match(line):
            continue
        # What follows a heading is speech, even if it ends in a time.
        if headed and not under_heading and (heading := _heading(line)):
            speaker, start, under_heading = heading["name"], _seconds(heading["time"]), True
            continue
        under_heading = False
        if time := LEADING_TIME.match(line):
            start, line = _seconds(time[1]), line[time.end() :]
        if not headed and (named := _named(line)):
            speaker, line = named
        if speaker and line:  # what comes before the first speaker is a title
            yield Cue(speaker, line, start)
            start = None


def _timed(cues: list[Cue]) -> Iterator[Cue]:
    # Zoom's saved captions give the time of day.
    origin = cues[0].start if cues[0].finish is None and cues[0].start and cues[0].start > 3600 else 0
    clock = 0.0
    for cue in cues:
        start = clock if cue.start is None else cue.start - origin
        start = start + DAY if start < -DAY / 2 else max(start, 0)  # past midnight
        finish = cue.finish or start + (0 if cue.is_chat else len(cue.text.split()) / WORDS_A_SECOND)
        clock = round(finish + 0.5, 1)
        yield replace(cue, start=start, finish=finish)
