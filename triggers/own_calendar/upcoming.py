"""A member's next two weeks: whether the agent will come to each event, and why."""

from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from meetings.models import Meeting, Series, State
from triggers.own_calendar.entries import Entry
from triggers.own_calendar.plan import Plan, calendars
from willow.errors import NotFound
from willow.orgs.models import Member


class Outlook(BaseModel):
    id: str
    calendar_id: UUID
    series: str | None = Field(description="The same for each occurrence of a recurring event")
    title: str
    start: datetime
    end: datetime
    has_time: bool = Field(description="Otherwise `start` only gives the day")
    agent_name: str
    on: bool | None = Field(description="Whether its switch or the rule asks for the agent. Null if neither can")
    coming: bool
    why: str
    called_off: bool = False
    meeting_id: UUID | None = Field(None, description="Once it is booked, if you brought the agent or asked for notes")
    brought_by: str | None = Field(None, description="If that is someone else")
    may_ask_for_notes: bool = False
    template: str = ""
    language: str = ""


def upcoming(member: Member) -> list[Outlook]:
    templates = {(each.agent_id, each.key): each.template for each in Series.objects.filter(bringer=member)}
    outlooks: dict[str, Outlook] = {}
    for plan in map(Plan, calendars().filter(member=member)):
        for entry in plan.upcoming():
            outlook = _outlook(plan, entry)
            outlook.template = templates.get((plan.calendar.agent_id, entry.event), "")
            same = outlooks.get(entry.key, outlook)
            outlooks[entry.key] = max(same, outlook, key=lambda each: (each.coming, bool(each.on)))
    return sorted(outlooks.values(), key=lambda each: (each.start, each.id))


def outlook_for(member: Member, key: str) -> Outlook:
    for outlook in upcoming(member):
        if outlook.id == key:
            return outlook
    raise NotFound("Your calendar no longer has that event.")


def _outlook(plan: Plan, entry: Entry) -> Outlook:
    calendar, verdict, switch = plan.calendar, plan.verdicts[entry.key], plan.switches.get(entry.event)
    outlook = Outlook(
        id=entry.key,
        calendar_id=calendar.pk,
        series=entry.event if entry.recurring else None,
        title=entry.title,
        start=entry.start,
        end=entry.end,
        has_time=not entry.why_no_start,
        agent_name=calendar.agent.name,
        on=verdict.wanted if verdict.open_to_choice else None,
        coming=verdict.wanted,
        why=verdict.why,
        language=switch.language if switch else "",
    )
    if not verdict.wanted:
        if meeting := plan.brought.get(entry.key):
            outlook.coming, outlook.why = True, "You invited it."
            _show(outlook, meeting, calendar.member, is_called_off=False)
    elif visit := plan.visits.get(entry.key):
        outlook.meeting_id = None if visit.request.meeting.deleted else visit.request.meeting_id
        _show(outlook, visit.request.meeting, calendar.member, is_called_off=visit.called_off)
    elif companion := plan.companions.get(entry.key):
        meeting = companion.meeting
        _show(outlook, meeting, calendar.member, is_called_off=companion.is_called_off)
        if (companion.request_id or meeting.bringer_id == calendar.member_id) and not meeting.deleted:
            outlook.meeting_id = meeting.pk
        if outlook.brought_by and meeting.state not in (State.CANCELLED, State.FAILED):
            outlook.may_ask_for_notes = not companion.request_id
            outlook.why += " You have asked for them." * bool(companion.request_id)
    elif why := calendar.refused.get(entry.key):
        outlook.coming, outlook.why = False, why
    return outlook


def _show(outlook: Outlook, meeting: Meeting, member: Member, *, is_called_off: bool) -> None:
    if meeting.bringer_id != member.pk:
        outlook.brought_by = meeting.bringer.display_name
    if is_called_off or meeting.state == State.CANCELLED:
        outlook.coming, outlook.called_off, outlook.why = False, not meeting.joined_at, "It was called off."
    elif meeting.state == State.FAILED:
        outlook.coming, outlook.why = False, "It could not get in."
    elif outlook.brought_by:
        outlook.why = f"{outlook.brought_by} brings it, and gets the notes."
    elif meeting.state not in Meeting.OPEN:
        outlook.coming, outlook.why = False, "It has been, and has left."
