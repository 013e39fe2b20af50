"""What one bridge has yet to be sent, in the shapes of MidMeeting's bridge."""

from uuid import UUID

from django.db.models import Count, QuerySet
from django.utils import timezone

from agents.kinds import turn_kinds
from meetings.bridge.models import BridgeRequest
from meetings.bridge.requests import QUESTION
from meetings.models import Line, Meeting, State
from meetings.reading.mentions import bare_name
from meetings.transcript.lines import Said, as_text, lines_of
from willow import rows

# How much of the latest talk goes with a question. The bridge has had all of it as segments.
SELECTED_LINES = 20
GROWING_LINES = 5

Event = dict[str, object]


@rows.prepared
def _lines_after(meeting_id: UUID, line_id: int) -> QuerySet[Line, tuple[object, ...]]:
    return Line.objects.filter(meeting=meeting_id, pk__gt=line_id).order_by("start", "pk").values_list(*Said._fields)


@rows.prepared
def _line_count(meeting_id: UUID) -> QuerySet[Line, int]:
    counted = Line.objects.filter(meeting=meeting_id).values("meeting").annotate(count=Count("*"))
    return counted.values_list("count", flat=True)


@rows.prepared
def _open_requests(meeting_id: UUID) -> QuerySet[BridgeRequest, int]:
    return BridgeRequest.objects.filter(meeting=meeting_id, open=True).values_list("pk", flat=True)


class Feed:
    """It begins at the start of the meeting. A client that comes back skips what it has had."""

    def __init__(self) -> None:
        self.lines: dict[int, float] = {}  # when each one finished
        self.requests: set[int] = set()

    def news(self, meeting: Meeting) -> list[Event]:
        own_name = bare_name(meeting.bringer.display_name)
        events = [_segment(line, own_name) for line in self._new_lines(meeting)]
        if meeting.state not in Meeting.OPEN:
            return [*events, _end(meeting)]
        if fresh := set(_open_requests(meeting.pk)) - self.requests:
            self.requests |= fresh
            waiting = BridgeRequest.objects.filter(pk__in=fresh, lapses_at__gt=timezone.now())
            events += [_request(each, meeting) for each in waiting.select_related("turn").order_by("pk")]
        return events

    def _new_lines(self, meeting: Meeting) -> list[Said]:
        """With those that have grown: some providers send a caption again as its speaker goes on."""
        settled = sorted(self.lines)[-GROWING_LINES - 1 : -GROWING_LINES] or [0]
        lines = list(map(Said._make, _lines_after(meeting.pk, settled[0])))
        # On PostgreSQL a line can commit after one with a higher id, and only the count gives that away.
        if (_line_count.first(meeting.pk) or 0) != len(self.lines) + sum(line.id not in self.lines for line in lines):
            lines = lines_of(meeting)
            self.lines = {line.id: self.lines[line.id] for line in lines if line.id in self.lines}
        lines = [line for line in lines if self.lines.get(line.id) != line.finish]
        self.lines.update((line.id, line.finish) for line in lines)
        return lines


def _segment(line: Said, own_name: str) -> Event:
    return {
        "type": "segment",
        "id": f"line-{line.id}",
        "track": "you" if bare_name(line.speaker) == own_name else "them",
        "speaker": line.speaker,
        "text": line.text,
        "from_ms": round(line.start * 1000),
        "to_ms": round(line.finish * 1000),
    }


def _request(request: BridgeRequest, meeting: Meeting) -> Event:
    turn = request.turn
    if turn.kind == QUESTION:
        selection = {"text": as_text(lines_of(meeting)[-SELECTED_LINES:])}
        return {"type": "ask", "id": str(request.pk), "question": turn.text, "selection": selection}
    briefing = turn_kinds[turn.kind].brief(turn)
    return {
        "type": "agent",
        "id": str(request.pk),
        "agent": turn.data["role"],
        "name": turn.data["name"],
        "system": briefing.instructions,
        "user": briefing.material and briefing.material.as_text(),
    }


def _end(meeting: Meeting) -> Event:
    state = State.ENDED if meeting.state == State.DONE else meeting.state
    return {"type": "end", "id": "end", "state": state, "reason": meeting.reason or None}
