"""Follows a transcript as it grows."""

from dataclasses import dataclass, field
from heapq import nlargest
from uuid import UUID

from meetings.transcript.lines import Said
from willow.database.connection import select

# Some providers send a caption again as its speaker goes on.
GROWING_LINES = 5

LINES = """SELECT id, speaker, text, start, finish FROM meetings_line WHERE meeting_id = %s AND id > %s
           ORDER BY start, id"""
# One row even if there are no lines.
LATEST = """SELECT paused_until, (SELECT count(*) FROM meetings_line WHERE meeting_id = %s),
                   line.id, speaker, text, start, finish
            FROM meetings_meeting AS meeting LEFT JOIN meetings_line AS line ON meeting_id = %s AND line.id > %s
            WHERE meeting.id = %s ORDER BY start, line.id"""


@dataclass
class Change:
    lines: list[Said] = field(default_factory=list)  # new, or grown
    gone: list[int] = field(default_factory=list)


class Tail:
    def __init__(self, meeting_id: UUID) -> None:
        self.meeting_id = meeting_id
        self.finishes: dict[int, float] = {}
        self.latest: list[int] = []
        self._take(self._after(0))

    def so_far(self, after: int) -> list[Said]:
        """For a newcomer. Their last line comes again, as it may have grown; nothing that `advance` owes does."""
        return [line for line in self._after(after - 1) if self.finishes.get(line.id) == line.finish]

    def advance(self) -> Change:
        settled = self.latest[-1] if len(self.latest) > GROWING_LINES else 0
        found = select(LATEST, [self.meeting_id, self.meeting_id, settled, self.meeting_id])
        # A provider takes time to obey a pause. What it sends meanwhile may yet be erased, and a watcher's copy cannot.
        if not found or found[0][0]:
            return Change()
        lines = [Said._make(row[2:]) for row in found if row[2]]
        new = [line.id for line in lines if line.id not in self.finishes]
        # On PostgreSQL a line can commit after one with a higher id, and only the count gives that away.
        if found[0][1] == len(self.finishes) + len(new):
            return Change(self._take(lines))
        lines = self._after(0)
        gone = sorted(self.finishes.keys() - {line.id for line in lines})
        for line_id in gone:
            del self.finishes[line_id]
        self.latest = []
        return Change(self._take(lines), gone)

    def _after(self, line_id: int) -> list[Said]:
        return list(map(Said._make, select(LINES, [self.meeting_id, line_id])))

    def _take(self, lines: list[Said]) -> list[Said]:
        self.latest = nlargest(GROWING_LINES + 1, {*self.latest, *(line.id for line in lines)})
        lines = [line for line in lines if self.finishes.get(line.id) != line.finish]
        self.finishes.update((line.id, line.finish) for line in lines)
        return lines
