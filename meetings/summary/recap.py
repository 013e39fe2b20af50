"""Notes for someone outside the organization."""

import math
from typing import Any, NamedTuple

from meetings.core.context import MeetingContext
from meetings.models import Meeting
from meetings.providers.base import providers
from meetings.summary.excerpts import quoted_notes
from meetings.summary.notes import Notes, Point
from meetings.summary.owners import is_named
from meetings.summary.stored import LEFT_OUT
from meetings.text.languages import ONLY_ENGLISH
from meetings.text.mentions import bare_name
from meetings.text.words import bare
from meetings.transcript.lines import Said, clock
from meetings.transcript.quotes import Evidence
from meetings.transcript.record import Record
from willow.errors import Refusal

type Stay = tuple[float, float]  # seconds from the start of recording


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
        notes.caveats = [caveat for caveat in notes.caveats if LEFT_OUT not in caveat]
    else:
        return Recap(meeting.summary, None)
    return Recap(notes.as_text(), notes.model_dump(mode="json"))


def attendees(meeting: Meeting) -> list[str]:
    """The names by which a recap can be cut. They prove nothing, so the bringer says whose name is whose."""
    names = meeting.presence.filter(present=True).values_list("name", flat=True)
    return sorted({name for name in names if bare_name(name) != bare_name(meeting.agent.name)}, key=str.casefold)


def _stays(context: MeetingContext, name: str) -> list[Stay]:
    """When that name was surely in the room, on any of their devices."""
    meeting = context.meeting
    moves = list(meeting.presence.filter(name=name).select_related("bot").order_by("at", "-present"))
    latest_bot = meeting.bots.exclude(recording_since=None).order_by("recording_since").last()
    watched_throughout = not (meeting.paused_seconds or providers[meeting.provider].loses_events)
    stays: list[Stay] = []
    for at, came in enumerate(moves):
        if not came.present:
            continue
        bot, since = came.bot, context.seconds_in(came.at)
        then = next((each for each in moves[at + 1 :] if (each.bot, each.participant) == (bot, came.participant)), None)
        if then and not then.present:
            until = context.seconds_in(then.at)
        elif not then and watched_throughout and bot == latest_bot and not (bot.deaf or bot.paused_at):
            until = math.inf
        else:
            # They may have gone unseen, so only their own words show how long they stayed.
            back = next((context.seconds_in(each.at) for each in moves[at + 1 :] if each.present), math.inf)
            spoke = (line.finish for line in context.record.said if line.speaker == name and line.finish < back)
            until = max([since, *spoke])
        if stays and since <= stays[-1][1]:
            since, until = stays[-1][0], max(until, stays.pop()[1])
        stays.append((since, until))
    return stays


def _cut_by_presence(meeting: Meeting, name: str) -> Notes:
    """Only words that were said while `name` was in the room: whatever an agent wrote may draw on the whole call."""
    context = MeetingContext(meeting)
    if not (times := _stays(context, name)):
        raise Refusal("Nobody of that name was seen in the call.")

    def heard(said: Said | Evidence) -> bool:
        return any(since <= said.start < until and said.finish <= until for since, until in times)

    if meeting.notes:
        whole = Notes.model_validate(meeting.notes)
    else:  # a harness's plain text cannot be cut
        whole = quoted_notes(Record(list(filter(heard, context.record.lines)), context.record.day))

    def cut[P: Point](points: list[P]) -> list[P]:
        kept = []
        for point in points:
            if point.evidence and heard(point.evidence):
                point.text, point.edited = point.evidence.quote, False
                point.later = point.later if point.later and heard(point.later) else None
                kept.append(point)
        return kept

    spans = ", ".join(f"from {clock(a)} to {'the end' if b == math.inf else clock(b)}" for a, b in times)
    notes = Notes(
        basis="excerpts",
        overview=f"This covers the time that {name} was in the call: {spans}.",
        decisions=cut(whole.decisions),
        action_items=cut(whole.action_items),
        open_questions=cut(whole.open_questions),
        caveats=[caveat for caveat in whole.caveats if caveat.startswith(ONLY_ENGLISH)],
        language=whole.language,
    )
    for item in notes.action_items:
        # These may come from the lines around the quote.
        if item.due and bare(item.due) not in bare(item.text):
            item.due = item.due_on = None
        if item.owner and item.evidence and not is_named(item.owner, f"{item.evidence.speaker}: {item.text}"):
            item.owner = item.owner_id = None
    if not notes.outline():
        notes.overview += " No decision, action item or open question was noted then."
    return notes
