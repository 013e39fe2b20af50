"""What the bringer, or their calendar, says of a meeting beforehand."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from django.utils import timezone
from pydantic import Field, StringConstraints

from agents.models import Session
from meetings.core.templates import series_of
from meetings.features.preparation.agenda import MAX_ITEMS, MAX_MINUTES, AgendaItem
from meetings.features.preparation.models import OpenSeries, Plan, SeriesTiming, Timing, timekeeping_job
from meetings.models import Meeting, Request, State
from meetings.summary.editing import as_bringer
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.text import Line, digest
from willow.validation import Input, Invalid

MAX_PEOPLE = 100

Address = Annotated[Line, StringConstraints(to_lower=True, max_length=254, pattern=r"^[^@\s<>,;]+@[^@\s<>,;]+$")]


class PlanChange(Input):
    """Only what is given changes."""

    agenda: list[AgendaItem] = Field(
        [],
        max_length=MAX_ITEMS,
        description="Such as “Budget (10 min)”. Anyone in the call can ask for it.",
        json_schema_extra={"widget": "lines"},
    )
    keep_time: bool = Field(
        False, description="A line in the chat when an item overruns, and five minutes before the end."
    )
    minutes: int | None = Field(
        None, ge=1, le=MAX_MINUTES, title="Length in minutes", description="Empty takes the event's, or the agenda's."
    )
    for_series: bool = Field(
        False,
        title="Use these three for the whole series",
        description="In each of its meetings that has no agenda of its own.",
        exclude=True,
    )
    people: list[Address] = Field(
        [],
        max_length=MAX_PEOPLE,
        description="Their addresses, by which your brief finds earlier meetings. Nothing is sent to them.",
    )
    series: Line = Field("", max_length=100, description="Your meetings with the same name here form a series.")
    open_last_time: bool = Field(
        False,
        title="Tell the room about earlier meetings",
        description="In each call of this series, anyone can ask what the earlier ones decided and left open.",
    )


def plan_of(meeting: Meeting) -> Plan:
    plan = meeting.plans.filter(bringer_id=meeting.bringer_id).first() or Plan(meeting=meeting, bringer=meeting.bringer)
    if not plan.has_own_timing:
        usual = meeting.series and SeriesTiming.objects.filter(**series_of(meeting)).first()
        plan.set_timing((usual or SeriesTiming()).timing)
    return plan


def is_open_to_the_room(meeting: Meeting) -> bool:
    return bool(meeting.series) and OpenSeries.objects.filter(**series_of(meeting)).exists()


def as_given(meeting: Meeting) -> PlanChange:
    plan = plan_of(meeting)
    return PlanChange(
        agenda=plan.items,
        keep_time=plan.keep_time,
        minutes=plan.minutes,
        people=plan.people,
        series=plan.series_name,
        open_last_time=is_open_to_the_room(meeting),
    )


def change_plan(member: Member, meeting: Meeting, change: PlanChange) -> None:
    with as_bringer(member, meeting, "planned") as locked:
        plan, given = plan_of(locked), change.model_dump(include=change.model_fields_set)
        timing = {name: given.get(name, getattr(plan, name)) for name in Timing.FIELDS}
        plan.has_own_timing = (plan.has_own_timing or timing != plan.timing) and not change.for_series
        plan.set_timing(timing)
        plan.people = given.get("people", plan.people)
        if plan.keep_time and not plan.ends_at:
            raise Invalid({"minutes": "must be given to keep time, unless every item of the agenda has its own"})
        if given.get("series", plan.series_name) != plan.series_name:
            _name_series(locked, plan, change.series)
        if change.for_series:
            _time_series(locked, plan)
        if "open_last_time" in given:
            _open_series(locked, change.open_last_time)
        plan.checked_until = timezone.now()
        plan.save()
        _look_at_the_clock(locked)


def _look_at_the_clock(meeting: Meeting) -> None:
    if meeting.state == State.LIVE:
        timekeeping_job.enqueue(meeting.pk, owner=meeting.organization_id)


def _name_series(meeting: Meeting, plan: Plan, name: str) -> None:
    if meeting.series and not plan.series_name:
        raise Conflict("This meeting is part of a series already.")
    plan.series_name, meeting.series = name, name and digest(meeting.bringer_id, name.casefold())
    meeting.save(update_fields=["series"])


def _time_series(meeting: Meeting, plan: Plan) -> None:
    if not meeting.series:
        raise Invalid({"series": "must be named before it can have an agenda"})
    SeriesTiming.objects.update_or_create(**series_of(meeting), defaults=plan.timing)


def _open_series(meeting: Meeting, is_open: bool) -> None:
    if not is_open:
        OpenSeries.objects.filter(**series_of(meeting)).delete()
    elif meeting.series:
        OpenSeries.objects.get_or_create(**series_of(meeting))
    else:
        raise Invalid({"series": "must be named before its earlier meetings can be opened to the room"})


def note_event(request: Request, ends_at: datetime, people: Iterable[str], *, private: bool = False) -> None:
    """For whoever books from a calendar event, each time that it may have changed."""
    invited = sorted(set(people) - {""})[:MAX_PEOPLE]
    event = {"event_ends_at": ends_at, "event_people": invited, "event_is_private": private}
    Plan.objects.update_or_create(meeting=request.meeting, bringer_id=request.member_id, defaults=event)
    _look_at_the_clock(request.meeting)


def on_moved(meeting: Meeting, request: Request, **_: object) -> None:
    """The member's plan goes with them, unless they have one there already."""
    old, new = meeting.plans.filter(bringer_id=request.member_id), request.meeting
    if (plan := old.first()) and not new.plans.filter(bringer_id=request.member_id).exists():
        plan.pk, plan.meeting, plan.checked_until = None, new, None
        plan.series_name = plan.series_name if new.series == meeting.series else ""
        plan.save(force_insert=True)
        _look_at_the_clock(new)


def agenda_key(meeting: Meeting) -> str:
    return f"agenda:{meeting.pk}"


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.plans.all().delete()
    Session.objects.filter(agent_id=meeting.agent_id, key=agenda_key(meeting)).delete()
