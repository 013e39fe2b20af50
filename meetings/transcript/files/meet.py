"""Google Meet's transcript document, alone or below Gemini's notes. The notes are nobody's words, and are left out."""

import re

from meetings.transcript.files import script
from meetings.transcript.files.cues import Transcript, is_sentence
from meetings.transcript.files.names import label_of
from meetings.transcript.files.rows import Row, texts
from willow.errors import Refusal

TITLE = re.compile(r"(.{1,300}) [-–] (\S{1,20})")
MARK = re.compile(r"\d\d:\d\d:\d\d")
# "Transcription ended after 00:31:06", in any language.
ENDED = re.compile(r"[^:]{10,80} \d\d:\d\d:\d\d[^:]{0,20}")
GEMINI = re.compile(r"📝 Notes$|Suggested next steps$|You should review Gemini['’]s notes")


def read(rows: list[Row]) -> Transcript | None:
    lines = texts(rows)
    title = next((at for at in range(len(lines) - 1) if _is_title(lines, at)), None)
    if title is None:
        are_notes = any(map(GEMINI.match, lines)) and not label_of(lines[0])
        if are_notes and not any(line.lstrip("📖 ") == "Transcript" for line in lines):
            raise Refusal("These are Gemini's notes, without the transcript. Download the document with all its tabs.")
        return None
    first = title + 1
    if lines[first] == "Attendees":
        first += 2
    last = range(max(len(lines) - 2, first), len(lines))
    ended = (at for at in last if ENDED.fullmatch(lines[at]) and not any(map(label_of, lines[at + 1 :])))
    if not (found := script.read(rows[first : next(ended, None)])):
        return None
    found.header = [lines[title].rsplit(" ", 2)[0], *lines[max(title - 1, 0) : title], *found.header]
    if title > 2:
        found.remarks.append("The notes above the transcript were left out.")
    return found


def _is_title(lines: list[str], at: int) -> bool:
    """As in "Weekly sync - Transcript", which is followed by who came or by the first time."""
    if not (lines[at + 1] == "Attendees" or MARK.fullmatch(lines[at + 1])) or not (found := TITLE.fullmatch(lines[at])):
        return False
    if found[2].startswith(("Transcri", "Transkri")):
        return True
    # In other languages its place has to tell, or a section's heading would cost all the speech above it.
    above = lines[max(at - 3, 0) : at]
    is_on_top = any(line.startswith("📖") for line in above) or (at <= 3 and not any(map(label_of, above)))
    return is_on_top and not (is_sentence(lines[at]) or label_of(lines[at]))
