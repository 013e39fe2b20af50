"""Brings a calendar's bookings in line with its plan."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.buttons import Button
from agents.messages import notify
from agents.models import Trigger
from meetings.core import booking, eligibility, status
from meetings.features.preparation.plans import note_event
from meetings.models import Meeting, Request, State
from triggers.calendar import holding
from triggers.calendar.models import Booking
from triggers.own_calendar import colleagues
from triggers.own_calendar.entries import Entry, occurrence_key
from triggers.own_calendar.models import Calendar, Switch, Visit, review_job
from triggers.own_calendar.plan import Plan, locked
from triggers.web_chat.sessions import page_session
from willow.errors import Refusal
from willow.outbox.transactions import atomic
from willow.text import digest

# New bookings in one transaction, which on SQLite holds up every other writer.
BATCH = 10
# An event that was called off may come back from beyond the two weeks.
REMEMBER = timedelta(days=60)
ASK_WITHIN = timedelta(days=14)
GONE = "It was cancelled, or moved more than two weeks ahead."
LAPSED = "The calendar can no longer be read."
# In `Calendar.refused`, while its member may not bring its agent at all.
EVERY = "every"


@review_job
def review_calendar(calendar_id: str) -> None:
    review(calendar_id)


def review(calendar_id: object) -> None:
    seen: set[str] = set()
    while True:
        with atomic():
            if not (calendar := locked(calendar_id)) or _review_some(Plan(calendar), seen):
                return


def review_later(calendars: QuerySet[Calendar]) -> None:
    for calendar in calendars.select_related("member").only("member"):
        calendar.review()


def withdraw(visit: Visit, reason: str) -> None:
    booking.cancel(visit.request, reason)
    if not (meeting := visit.request.meeting).joined_at:
        meeting.plans.filter(bringer_id=visit.request.member_id).update(event_people=[])
    if not visit.called_off:
        colleagues.hand_over(visit.request.meeting_id)
    visit.delete()


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state not in (State.LIVE, State.FAILED, State.CANCELLED):
        return
    concerned = Calendar.objects.select_related("member").defer("entries")
    bringing = list(concerned.filter(visits__request__meeting=meeting))
    for calendar in bringing:
        calendar.review()
    colleagues.look_again(meeting.companions.all())
    if meeting.state == State.LIVE:
        Request.objects.filter(companions__meeting=meeting).update(standing=True)
    elif meeting.state == State.FAILED and meeting.series and bringing:
        for calendar in [*bringing, *concerned.filter(companions__meeting=meeting)]:
            _give_up_if_missed(calendar, meeting)


def on_invited(instance: Booking, created: bool, **_: object) -> None:
    if created:
        key = occurrence_key(instance.invitation.key, instance.slot)
        review_later(Calendar.objects.filter(visits__key=key, agent=instance.invitation.agent_id))


def on_trigger_saved(instance: Trigger, created: bool, **_: object) -> None:
    if created and instance.kind == eligibility.TRIGGER:
        review_later(Calendar.objects.filter(agent=instance.agent_id))


def _review_some(plan: Plan, seen: set[str]) -> bool:
    """Returns whether it got to the end."""
    if not plan.barred:  # losing the agent calls nothing off for good
        for visit in plan.visits.values():
            holding.notice_withdrawal(visit)
    _drop_unwanted(plan)
    calendar, due, made = plan.calendar, plan.due(), 0
    refused = {key: why for key, why in calendar.refused.items() if key in due}
    if plan.barred:
        refused[EVERY] = plan.barred
        if EVERY not in calendar.refused:
            _tell(calendar, f"I won't join the meetings in your calendar ({calendar.name}). {plan.barred}")
    for key, entry in plan.entries.items():
        if made < BATCH and key not in seen and plan.verdicts[key].wanted:
            seen.add(key)
            try:
                made += _tend(plan, entry, is_due=key in due)
            except Refusal as why:
                if stale := plan.visits.get(key):
                    withdraw(stale, str(why))
                if str(why) not in refused.values():  # one cause often stops them all
                    when = status.local_time(entry.start, calendar.member)
                    _tell(calendar, f"I can't join the meeting in your calendar at {when}. {why}")
                refused[key] = str(why)
            else:
                refused.pop(key, None)
    if refused != calendar.refused:
        Calendar.objects.filter(pk=calendar.pk).update(refused=refused)
    return made < BATCH


def _drop_unwanted(plan: Plan) -> None:
    wanted = {key for key, verdict in plan.verdicts.items() if verdict.wanted}
    for key in plan.visits.keys() - wanted:
        visit, verdict = plan.visits[key], plan.verdicts.get(key)
        if visit.called_off:
            if visit.end < plan.now - REMEMBER:
                visit.delete()
        elif max(visit.end, plan.entries.get(key, visit).end) <= plan.now:
            visit.delete()  # a call that runs over goes on, as does one that its bringer put off
        elif not plan.calendar.problem:
            withdraw(visit, verdict.why if verdict else GONE)
        elif visit.request.meeting.state == State.SCHEDULED:
            withdraw(visit, LAPSED)
    for key in plan.companions.keys() - wanted:
        if not _is_worth_keeping(plan, key):
            colleagues.part(plan.companions[key])


def _is_worth_keeping(plan: Plan, key: str) -> bool:
    """Its notes can be asked for afterwards, and a lapse must not undo that it was called off."""
    companion = plan.companions[key]
    if companion.is_called_off:
        return bool(plan.calendar.problem)
    return companion.meeting.state != State.SCHEDULED and companion.meeting.starts_at > plan.now - ASK_WITHIN


def _tend(plan: Plan, entry: Entry, *, is_due: bool) -> bool:
    """Returns whether that took a booking."""
    calendar, now = plan.calendar, plan.now
    if visit := plan.visits.get(entry.key):
        if not colleagues.gives_way(visit, plan.invited.get(entry.key)):
            return _follow(visit, entry, plan)
        withdraw(visit, "An invitation brings the agent to this call.")
    companion = plan.companions.get(entry.key)
    if entry.end <= now or not (is_due or companion) or colleagues.go_along(calendar, entry, companion, now):
        return False
    switch = plan.switches.get(entry.event)
    with atomic():
        request = booking.request_join(
            page_session(calendar.agent, calendar.member, inbox=True),
            calendar.member,
            booking.read_link(entry.url),
            join_at=entry.start if entry.start > now else None,
            title=entry.title,
            series=entry.event if entry.recurring else "",
            language=switch.language if switch else "",
        )
        _record(Visit(calendar=calendar, key=entry.key, request=request), entry)
    return True


def _follow(visit: Visit, entry: Entry, plan: Plan) -> bool:
    if visit.details == _details(entry):
        return False
    meeting = visit.request.meeting
    if moved := not visit.called_off and (visit.start, visit.link) != (entry.start, digest(entry.url)):
        if entry.end > plan.now:
            holding.move(visit, entry.start, booking.read_link(entry.url), plan.now)
            colleagues.look_again(meeting.companions.all())
        elif meeting.state == State.SCHEDULED:
            raise Refusal("It was moved to a time that has passed.")
    _record(visit, entry)
    return moved


def _record(visit: Visit, entry: Entry) -> None:
    meeting = visit.request.meeting
    if holding.is_open(visit):
        note_event(visit.request, entry.end, entry.guests, private=entry.private)
        is_ours = meeting.bringer_id == visit.request.member_id and digest(meeting.title) == visit.title
        if is_ours and meeting.title != entry.title:  # one that the bringer typed stays
            Meeting.objects.filter(pk=meeting.pk).update(title=entry.title)
    visit.start, visit.end, visit.link = entry.start, entry.end, digest(entry.url)
    visit.title, visit.details = digest(entry.title), _details(entry)
    visit.save()


def _details(entry: Entry) -> str:
    return digest(entry.start, entry.end, entry.url, entry.title, entry.private, *entry.guests)


def _tell(calendar: Calendar, text: str) -> None:
    notify(calendar.member, calendar.agent, text, buttons=[Button(label="Upcoming", url=calendar.page_url)])


def _give_up_if_missed(calendar: Calendar, meeting: Meeting) -> None:
    """A host who keeps the agent out is not asked for ever."""
    member, series = calendar.member, Meeting.objects.filter(agent_id=meeting.agent_id, series=meeting.series)
    if switch := member.switches.filter(event=meeting.series).first():
        series = series.filter(starts_at__gte=switch.changed_at)
    if why := holding.why_given_up(series):
        off = {"on": False, "changed_at": timezone.now()}
        Switch.objects.update_or_create(member=member, event=meeting.series, defaults=off)
        when = status.local_time(meeting.starts_at, member)
        _tell(calendar, f"I've switched off the series that was to meet at {when}. {why}")
