"""Notes for someone outside the organization."""

import math
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from meetings.material import MeetingMaterial
from meetings.models import Meeting
from meetings.quoting.summary import quoted_notes
from meetings.reading.mentions import bare_name
from meetings.summary.checking import CONTEXT
from meetings.summary.record import Record
from meetings.summary.structure import ActionItem, Notes, Point
from meetings.transcript.lines import Said, clock
from willow.errors import Refusal

Stay = tuple[float, float]  # seconds from the start of recording
P = TypeVar("P", bound=Point)


class Recap(NamedTuple):
    summary: str
    # None for a harness's plain text.
    notes: dict[str, Any] | None


def for_outsider(meeting: Meeting, present_as: str = "") -> Recap:
    """Never with the bringer's brief, other meetings' items, or the agent's answers, which may hold tools' results."""
    if present_as:
        notes = _cut_by_presence(meeting, present_as)
    elif meeting.notes:
        notes = Notes.model_validate({**meeting.notes, "progress": [], "carried_over": [], "chat": [], "page_url": ""})
    else:
        return Recap(meeting.summary, None)
    return Recap(notes.as_text(), notes.model_dump(mode="json"))


def attendees(meeting: Meeting) -> list[str]:
    """The names by which a recap can be cut. They prove nothing, so the bringer says whose name is whose."""
    names = meeting.presence.filter(present=True).values_list("name", flat=True)
    return sorted({name for name in names if bare_name(name) != bare_name(meeting.agent.name)}, key=str.casefold)


def _stays(material: MeetingMaterial, name: str) -> list[Stay]:
    """When that name was in the room, on any of their devices."""
    found: list[Stay] = []
    inside: set[tuple[UUID, str]] = set()
    since = 0.0
    for movement in material.meeting.presence.filter(name=name).order_by("at", "-present"):
        was_in, at = bool(inside), material.seconds_in(movement.at)
        # An earlier bot did not see them go, so only the latest one's word counts.
        inside = {(bot_id, who) for bot_id, who in inside if bot_id == movement.bot_id}
        (inside.add if movement.present else inside.discard)((movement.bot_id, movement.participant))
        if inside and not was_in:
            since = at
        elif was_in and not inside:
            found.append((since, at))
    if inside:
        last_seen = material.meeting.bots.filter(pk__in=[bot_id for bot_id, _ in inside]).latest("created_at")
        replaced = material.meeting.bots.filter(recording_since__gt=last_seen.stage_at).exists()
        found.append((since, material.seconds_in(last_seen.stage_at) if replaced else math.inf))
    return found


def _cut_by_presence(meeting: Meeting, name: str) -> Notes:
    """Only what was said while `name` was in the room. The overview is left out, as it draws on the whole call."""
    material = MeetingMaterial(meeting)
    if not (times := _stays(material, name)):
        raise Refusal("Nobody of that name was seen in the call.")

    def heard(start: float, finish: float) -> bool:
        return any(since <= start and finish <= until for since, until in times)

    said = material.record.lines
    if meeting.notes:
        whole = Notes.model_validate(meeting.notes)
    else:  # a harness's plain text cannot be cut
        whole = quoted_notes(Record([line for line in said if heard(line.start, line.finish)], material.record.day))

    def cut(points: list[P]) -> list[P]:
        kept = [point for point in points if point.evidence and heard(point.evidence.start, point.evidence.finish)]
        return [
            point if all(heard(line.start, line.finish) for line in _context(material, point)) else _quote_only(point)
            for point in kept
        ]

    spans = ", ".join(f"from {clock(a)} to {'the end' if b == math.inf else clock(b)}" for a, b in times)
    notes = Notes(
        overview=f"This covers the time that {name} was in the call: {spans}.",
        decisions=cut(whole.decisions),
        action_items=cut(whole.action_items),
        open_questions=cut(whole.open_questions),
        language=whole.language,
    )
    if not notes.outline():
        notes.overview += " No decision, action item or open question was noted then."
    return notes


def _context(material: MeetingMaterial, point: Point) -> list[Said]:
    """The lines that its wording may have drawn on."""
    lines, evidence = material.record.lines, point.evidence
    within = [at for at, line in enumerate(lines) if evidence and evidence.start <= line.start <= evidence.finish]
    return lines[max(within[0] - CONTEXT, 0) : within[-1] + CONTEXT + 1] if within else lines


def _quote_only(point: P) -> P:
    quote = point.evidence.quote if point.evidence else ""
    point = point.model_copy(update={"text": quote})
    if isinstance(point, ActionItem) and point.evidence:
        if point.due and point.due not in quote:
            point.due = point.due_on = None
        if point.owner and point.owner != point.evidence.speaker and point.owner.split()[0] not in quote:
            point.owner = None
    return point
