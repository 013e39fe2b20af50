"""What a bridge is sent, in the shapes of MidMeeting's bridge."""

from agents.kinds import turn_kinds
from meetings.features.bridge.models import BridgeRequest
from meetings.features.bridge.requests import QUESTION
from meetings.models import Meeting, State
from meetings.text.mentions import bare_name
from meetings.transcript.lines import Said, as_text, lines_of

# How much of the latest talk goes with a question. The bridge has had all of it as segments.
SELECTED_LINES = 20

type Event = dict[str, object]


def segment(line: Said, own_name: str) -> Event:
    return {
        "type": "segment",
        "id": f"line-{line.id}",
        "track": "you" if bare_name(line.speaker) == own_name else "them",
        "speaker": line.speaker,
        "text": line.text,
        "from_ms": round(line.start * 1000),
        "to_ms": round(line.finish * 1000),
    }


def request(request: BridgeRequest, meeting: Meeting) -> Event:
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
        "user": briefing.context and briefing.context.as_text(),
    }


def end(meeting: Meeting) -> Event:
    state = State.ENDED if meeting.state == State.DONE else meeting.state
    return {"type": "end", "id": "end", "state": state, "reason": meeting.reason or None}
