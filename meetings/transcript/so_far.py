"""All that a call has had so far, in one query, for the answer that the room is waiting for."""

from datetime import UTC, datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from meetings.models import Meeting
from meetings.transcript.attendance import Move
from meetings.transcript.lines import Said
from willow.database.connection import select

# The first part gives the columns their types.
SO_FAR = """
SELECT 'move' AS part, at, id, name, participant, CAST(NULL AS float) AS start, CAST(present AS integer)
    FROM meetings_presence WHERE meeting_id = %s
UNION ALL SELECT 'chat', at, id, sender, text, NULL, NULL FROM meetings_chatline WHERE meeting_id = %s AND NOT private
UNION ALL SELECT 'line', NULL, id, speaker, text, start, finish FROM meetings_line WHERE meeting_id = %s
ORDER BY part, at, start, id"""


class SoFar(NamedTuple):
    lines: list[Said]
    chat: list[tuple[str, str]]
    moves: list[Move]


def so_far(meeting: Meeting) -> SoFar:
    parts = {part: list(rows) for part, rows in groupby(select(SO_FAR, [meeting.pk] * 3), itemgetter(0))}
    return SoFar(
        [Said._make(row[2:]) for row in parts.get("line", ())],
        [(sender, text) for _, _, _, sender, text, _, _ in parts.get("chat", ())],
        [Move(name, device, bool(present), _aware(at)) for _, at, _, name, device, _, present in parts.get("move", ())],
    )


def _aware(moment: datetime) -> datetime:
    """SQLite stores UTC without saying so."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
