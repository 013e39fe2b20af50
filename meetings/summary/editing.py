"""What the bringer can put right in a meeting's notes. Nothing is sent again unless they ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from django.dispatch import Signal
from django.utils import timezone
from pydantic import Field

from agents.access import require_use
from meetings.core import access, delivery, lifecycle, limits, templates
from meetings.core.eligibility import why_ineligible
from meetings.models import Meeting, Series, State
from meetings.summary import stored, writing
from meetings.summary.checking import DOUBTED
from meetings.summary.headings import wording
from meetings.summary.notes import POINT_TYPES, ActionItem, Notes, Placed, Point
from meetings.transcript.lines import has_lines
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line, Text
from willow.validation import Input, Invalid

MAX_POINTS = 1000
WIDE = {"widget": "textarea"}

# Sent with `meeting`, inside the transaction.
renamed = Signal()

Sentence = Annotated[Line, Field(min_length=1, max_length=2000)]


class PointChange(Input):
    """Only what is given changes. The other fields are an action item's, and null clears them."""

    text: Sentence = Field("", json_schema_extra=dict(WIDE))
    owner_id: UUID | None = Field(None, title="Give it to", description="A member, in whose list it then is.")
    owner: Line | None = Field(None, max_length=200, title="Or name its owner", description="Anyone else.")
    due_on: date | None = Field(None, title="Due", json_schema_extra={"widget": "date"})


class NewPoint(PointChange):
    text: Sentence = Field(json_schema_extra=dict(WIDE))
    section: Literal["decisions", "action_items", "open_questions", "topics"]
    topic: Line = Field("", max_length=200, description="In the discussion, the heading that it goes under.")


class Overview(Input):
    overview: Text = Field(min_length=1, max_length=20_000)


class Rewrite(Input):
    template: Text = Field("", max_length=60)
    language: Line = Field("", max_length=40, description="Such as en or German. Empty keeps what was asked before.")
    instructions: Text = Field("", max_length=4000, description="What to do differently this time.")


@contextmanager
def as_bringer(member: Member, meeting: Meeting, action: str) -> Iterator[Meeting]:
    with atomic():
        locked = lifecycle.lock(meeting.pk)
        access.require_bringer(member, locked)
        if locked.erased:
            raise Conflict("This meeting has been erased.")
        yield locked
        audit.record(member, f"meeting.{action}", meeting.pk)
    meeting.refresh_from_db()


def require_notes(meeting: Meeting) -> None:
    if meeting.state != State.DONE:
        raise Conflict("This meeting has no notes yet.")


@contextmanager
def _editing(member: Member, meeting: Meeting) -> Iterator[tuple[Notes, list[Placed]]]:
    with as_bringer(member, meeting, "notes_edited") as locked:
        require_notes(locked)
        notes, left_out = stored.notes_of(locked), stored.left_out_of(locked)
        yield notes, left_out
        stored.save(locked, notes, left_out)


def find_point(points: list[Placed], point_id: int) -> Placed:
    for each in points:
        if each.point.id == point_id:
            return each
    raise NotFound("There is no such point. The notes may have been written again.")


def rename(member: Member, meeting: Meeting, title: str) -> None:
    with as_bringer(member, meeting, "renamed") as locked:
        Meeting.objects.filter(pk=locked.pk).update(title=title)
        renamed.send(None, meeting=locked)


def choose_template(member: Member, meeting: Meeting, slug: str, *, for_series: bool = False) -> None:
    """For notes that are still to be written. No slug leaves it to the series, or to the agent."""
    templates.require_known(meeting.organization_id, slug)
    with as_bringer(member, meeting, "template_chosen") as locked:
        if for_series and not locked.series:
            raise Conflict("This meeting is not part of a series.")
        if for_series:
            Series.objects.update_or_create(**templates.series_of(locked), defaults={"template": slug})
        Meeting.objects.filter(pk=locked.pk).update(template="" if for_series else slug)


def change_overview(member: Member, meeting: Meeting, overview: str) -> None:
    with _editing(member, meeting) as (notes, _):
        notes.overview_edited |= overview != notes.overview
        notes.overview = overview


def add_point(member: Member, meeting: Meeting, new: NewPoint) -> Placed:
    with _editing(member, meeting) as (notes, left_out):
        if len(known := [*notes.points(), *left_out]) >= MAX_POINTS:
            raise Conflict(f"A meeting's notes can hold {MAX_POINTS:,} points.")
        number = max((each.point.id for each in known), default=0) + 1
        point = POINT_TYPES.get(new.section, Point)(id=number, text=new.text, edited=True)
        _change(point, new, member)
        notes.add(placed := Placed(section=new.section, topic=new.topic * (new.section == "topics"), point=point))
    return placed


def change_point(member: Member, meeting: Meeting, point_id: int, change: PointChange) -> Placed:
    with _editing(member, meeting) as (notes, _):
        placed = find_point(notes.points(), point_id)
        before = placed.point.model_copy()
        _change(placed.point, change, member)
        placed.point.edited |= placed.point.model_dump() != before.model_dump()
    return placed


def _change(point: Point, change: PointChange, member: Member) -> None:
    point.text, given = change.text or point.text, change.model_fields_set
    if not isinstance(point, ActionItem):
        if change.owner or change.owner_id or change.due_on:
            raise Invalid({"": "Only an action item has an owner and a date."})
        return
    if change.owner_id:
        if not (owner := member.organization.members.filter(pk=change.owner_id, is_active=True).first()):
            raise Invalid({"owner_id": "must be an active member"})
        point.owner, point.owner_id = owner.display_name, owner.pk
    elif given & {"owner", "owner_id"}:
        point.owner, point.owner_id = change.owner or None, None
    if "due_on" in given and (change.due_on != point.due_on or not change.due_on):
        point.due, point.due_on = str(change.due_on) if change.due_on else None, change.due_on


def remove_point(member: Member, meeting: Meeting, point_id: int) -> None:
    with _editing(member, meeting) as (notes, left_out):
        left_out.append(find_point(notes.points(), point_id).model_copy(update={"left_out": stored.REMOVED}))
        notes.remove(point_id)


def put_back(member: Member, meeting: Meeting, point_id: int) -> None:
    """One that failed the check is from then on the bringer's word, and says so."""
    with _editing(member, meeting) as (notes, left_out):
        left_out.remove(placed := find_point(left_out, point_id))
        placed.point.edited |= placed.left_out not in stored.SET_ASIDE
        notes.overview_edited |= placed.section == "overview"
        notes.add(placed)


def write_again(member: Member, meeting: Meeting, asked: Rewrite) -> None:
    templates.require_known(meeting.organization_id, asked.template)
    with as_bringer(member, meeting, "rewritten") as locked:
        require_use(member, locked.agent)
        if why := why_ineligible(locked.agent):
            raise Conflict(why)
        limits.require_budget(locked.agent.organization, timezone.now())
        if locked.state in Meeting.OPEN:
            raise Conflict("The call is not over yet.")
        if locked.state == State.ENDED or writing.under_way(locked).exists():
            raise Conflict("The notes are being written just now.")
        if locked.state == State.CANCELLED or not has_lines(locked.pk):
            raise Conflict("Nothing was heard in this meeting.")
        locked.template, locked.notes_language = (
            asked.template or locked.template,
            asked.language or locked.notes_language,
        )
        locked.save(update_fields=["template", "notes_language"])
        if locked.state == State.DONE and not locked.summary:  # it was imported, and these are its first
            lifecycle.move(locked, State.ENDED)
        writing.start_summary(locked, asked.instructions)


def send_notes(member: Member, meeting: Meeting) -> None:
    """As they now stand, to everyone who is meant to have them."""
    with as_bringer(member, meeting, "notes_sent") as locked:
        if not locked.summary:
            raise Conflict("This meeting has no notes yet.")
        require_use(member, locked.agent)
        if locked.notes_held:
            notes, locked.notes_held = stored.notes_of(locked), False
            notes.caveats = [wording(notes.language).unreviewed if each == DOUBTED else each for each in notes.caveats]
            locked.title = locked.title or notes.title
            stored.save(locked, notes, stored.left_out_of(locked))
        delivery.sent_again.send(None, meeting=locked)
        delivery.send_summary(locked, delivery.entitled(locked))


def press_send(member: Member, target: str) -> str:
    meeting = access.find_meeting(member, target)
    access.require_bringer(member, meeting)
    if not meeting.notes_held:
        return "The notes have been sent already."
    send_notes(member, meeting)
    return "The notes are on their way."
