"""What was decided last time, and what is still open. It is copied from the notes; no model writes it."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from meetings.core import access
from meetings.features.action_items.models import Item, ItemState
from meetings.features.preparation.models import Plan
from meetings.features.preparation.plans import plan_of
from meetings.models import Meeting, State
from meetings.providers.rehearsal import RehearsalProvider
from meetings.summary.headings import day_in_words
from meetings.summary.notes import Point
from meetings.summary.stored import notes_of
from meetings.text.chat import shorten
from willow.orgs.models import Member

# How many earlier meetings are looked at for open items, and how many for the same people.
MAX_MEETINGS, MAX_COMPARED = 20, 200
MAX_LINES, LINE_CHARS = 10, 300


@dataclass(frozen=True)
class LastTime:
    meeting: Meeting
    heading: str
    sections: list[tuple[str, list[str]]]
    sources: set[UUID]

    def __str__(self) -> str:
        lists = ["\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in self.sections]
        return "\n\n".join([f"{self.heading}.", *(lists or ["Its notes list no decision, and nothing open."])])


def last_time(meeting: Meeting, within: Q) -> LastTime | None:
    """From the meetings `within` those that its bringer may read. One that is over is its own last time."""
    member = meeting.bringer
    held = access.readable_meetings(member).filter(
        within, state=State.DONE, notes_held=False, starts_at__lte=meeting.starts_at
    )
    how, ids = _related(meeting, held.exclude(provider=RehearsalProvider.name).order_by("-starts_at"))
    if not ids or not (last := Meeting.objects.filter(pk=ids[0]).first()):
        return None
    notes = notes_of(last)
    still_open = list(Item.objects.filter(meeting_id__in=ids, state=ItemState.OPEN).order_by("-pk"))

    def lines(points: list[Point], more: int = 0) -> list[str]:
        more += len(points[MAX_LINES:])
        shown = [shorten(notes.entry(point).text, LINE_CHARS) for point in points[:MAX_LINES]]
        return shown + [f"and {more} more"] * bool(more)

    latest = still_open[:MAX_LINES][::-1]
    sections = {
        "Decided": lines(notes.decisions),
        "Still open": lines([item.said for item in latest], len(still_open) - len(latest)),
        "Unanswered": lines(notes.open_questions),
    }
    day = day_in_words(timezone.localdate(last.joined_at or last.starts_at, member.zone), "en")
    listed = [(heading, found) for heading, found in sections.items() if found]
    return LastTime(last, f"Last time{how} was on {day}", listed, {last.pk, *(item.meeting_id for item in latest)})


def _related(meeting: Meeting, held: QuerySet[Meeting]) -> tuple[str, list[UUID]]:
    """The first kind of likeness that finds any, and those meetings, the latest first."""

    def ids(found: QuerySet[Meeting]) -> list[UUID]:
        return list(found.values_list("pk", flat=True)[:MAX_MEETINGS])

    if meeting.series and (found := ids(held.filter(series=meeting.series))):
        return " in this series", found
    plan = plan_of(meeting)
    # A personal room's link says nothing once it is known that other people are coming.
    if people := set(plan.people or plan.event_people) - {meeting.bringer.email}:
        return " with these people", _with(people, meeting.bringer, held)
    return " on this link", ids(held.filter(room=meeting.room)) if meeting.url else []


def _with(people: set[str], member: Member, held: QuerySet[Meeting]) -> list[UUID]:
    """At least half of all who were at either meeting are at both."""
    latest = list(access.for_a_list(member, held).values_list("pk", flat=True)[:MAX_COMPARED])
    plans = Plan.objects.filter(meeting_id__in=latest, bringer=F("meeting__bringer"))
    were_there = {
        pk: {bringer, *(given or invited)} - {member.email}
        for pk, bringer, given, invited in plans.values_list("meeting_id", "bringer__email", "people", "event_people")
    }
    alike = {pk for pk, them in were_there.items() if 2 * len(them & people) >= len(them | people)}
    return [pk for pk in latest if pk in alike][:MAX_MEETINGS]
