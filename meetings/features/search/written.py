"""What is written about a meeting, as search finds it: its title, and each point of its notes."""

from typing import NamedTuple

from meetings.models import Meeting
from meetings.summary.stored import notes_of
from meetings.transcript.quotes import Evidence

TITLE = "title"
# So that "what did we decide?" finds a decision, in whatever words it was made.
SECTION_WORDS = {"decisions": "decided decision"}


class Written(NamedTuple):
    text: str
    evidence: Evidence | None = None
    # Further words by which it is found.
    labels: str = ""
    # Whether it only repeats its line of the transcript.
    is_quote: bool = False


def written_about(meeting: Meeting) -> dict[str, Written]:
    """By key. Notes that are held are the bringer's alone, and stay out of an index that all readers share."""
    found = {TITLE: Written(meeting.title)} if meeting.title else {}
    if meeting.notes_held or not meeting.summary:
        return found
    notes = notes_of(meeting)
    if notes.basis != "excerpts" or notes.overview_edited:
        paragraphs = filter(None, map(str.strip, notes.overview.splitlines()))
        found |= {f"overview:{number}": Written(text) for number, text in enumerate(paragraphs)}
    for placed in notes.points():
        if (point := placed.point).text:
            is_quote = bool(point.evidence and point.evidence.line_id and point.evidence.quote == point.text)
            labels = SECTION_WORDS.get(placed.section, placed.topic)
            found[f"point:{point.id}"] = Written(notes.entry(point).text, point.evidence, labels, is_quote)
    return found
