"""Reads transcript files. Each reader takes only its own format, and what none of them takes is refused."""

from meetings.transcript.files import headed, json_files, meet, script, subtitles, zoom_chat
from meetings.transcript.files.cues import WORDS_A_SECOND, Cue, Transcript
from meetings.transcript.files.rows import MAX_BYTES, content_of, rows_of, text_of, without_markdown
from meetings.transcript.files.timing import timed
from willow.errors import Refusal

__all__ = [
    "EXTENSIONS",
    "MAX_BYTES",
    "WORDS_A_SECOND",
    "Cue",
    "Transcript",
    "content_of",
    "read_file",
    "read_transcript",
]

# For picking files out of a folder. A file is known by its content alone.
EXTENSIONS = (".vtt", ".srt", ".sbv", ".txt", ".md", ".docx", ".json")
# The first that knows the file reads it, so those that are surest of their format come first.
READERS = (
    subtitles.read_whisper_console,
    subtitles.read,
    zoom_chat.read,
    headed.read_pasted_from_teams,
    meet.read,
    headed.read,
    script.read,
    script.read_bare_speech,
)


def read_file(content: bytes) -> Transcript:
    """Every cue that comes back has a start and a finish; where the file gives none, speech takes its usual time."""
    text = text_of(content)
    if not (found := json_files.read(text)):
        rows = without_markdown(rows_of(text))
        found = next(filter(None, (read(rows) for read in READERS)), None) if rows else None
    if not found or not (spoken := [cue for cue in found.cues if cue.text]):
        why = 'No speech was found. Use a transcript as a meeting service saves it, or lines such as "Name: words".'
        raise Refusal(" ".join([why, *(found.remarks if found else [])]))
    found.cues = timed(spoken, found.by_the_clock)
    return found


def read_transcript(content: bytes) -> list[Cue]:
    return read_file(content).cues
