"""Reading a meeting's transcript."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from django.dispatch import Signal

from meetings.models import Line, Meeting
from willow.database.connection import select

# The fingerprint of a line that the agent spoke starts with this, which no digest does.
OWN = "own:"

# Sent with `meeting`, inside the transaction and under its lock: when a final transcript or a file has been stored,
# and before a call's notes are written.
collected = Signal()


class Said(NamedTuple):
    id: int
    speaker: str
    text: str
    start: float
    finish: float


class Speech(NamedTuple):
    """Times are seconds into this bot's recording."""

    speaker: str
    text: str
    start: float | None
    finish: float | None


def lines_of(meeting: Meeting) -> list[Said]:
    """In the order spoken. Plain rows, since building 2,000 model objects would be most of an answer's time."""
    sql = "SELECT id, speaker, text, start, finish FROM meetings_line WHERE meeting_id = %s ORDER BY start, id"
    return list(map(Said._make, select(sql, [meeting.pk])))


def growing_since(meeting: Meeting, moment: float) -> set[int]:
    sql = "SELECT id FROM meetings_line WHERE meeting_id = %s AND grows_until > %s"
    return {line for (line,) in select(sql, [meeting.pk, moment])}


def are_current(lines: Sequence[Said], meeting: Meeting) -> bool:
    """Whether none has come, gone or grown since they were read. Reading them again would hold a lock for longer."""
    sql = "SELECT count(*), sum(id), sum(length(text)) FROM meetings_line WHERE meeting_id = %s"
    stored = [total or 0 for total in select(sql, [meeting.pk])[0]]
    return stored == [len(lines), sum(line.id for line in lines), sum(len(line.text) for line in lines)]


def has_lines(meeting_id: UUID) -> bool:
    """Whether anyone but the agent was heard."""
    return Line.objects.filter(meeting_id=meeting_id).exclude(fingerprint__startswith=OWN).exists()


def clock(seconds: float) -> str:
    minutes, second = divmod(max(int(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def as_text(lines: Iterable[Said]) -> str:
    return "\n".join(f"[{clock(line.start)}] {line.speaker}: {line.text}" for line in lines)


def as_data(lines: Iterable[Said]) -> list[dict[str, object]]:
    return [{"id": id, "speaker": speaker, "text": text, "start": start} for id, speaker, text, start, _ in lines]
