"""Several people have one call in their calendars. The first brings the agent, and the others go along.

They hold no request for it meanwhile. So a move keeps its bringer, and once somebody has called the agent off or sent
it out, no other calendar sends it back.
"""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.access import require_use
from agents.buttons import Button
from agents.messages import notify
from meetings.core import access, booking, lifecycle, status
from meetings.models import Meeting, Request, State
from meetings.text.services import Service
from triggers.calendar.models import Booking
from triggers.own_calendar.entries import Entry
from triggers.own_calendar.models import Calendar, Companion, Visit
from triggers.web_chat.sessions import page_session
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import digest

ASK, REJOIN = "ask_for_notes", "bring_after_all"
OVERRULED = "overruled"
# How long the bringer's calendar has to show a change that this one has shown first.
CATCH_UP = timedelta(minutes=2)
TELL_AHEAD = timedelta(hours=1)
# Time to read a calendar again before acting on what happened in another.
FRESH_LOOK = timedelta(seconds=5)


def meeting_for(calendar: Calendar, entry: Entry, now: datetime) -> Meeting | None:
    """The agent's meeting in this call, if it has one or has been there already."""
    link, start = booking.read_link(entry.url), max(entry.start, now)
    here = Q(room=digest(link.service, link.room))
    if link.service == Service.MICROSOFT_TEAMS:  # one call has a short and a long link, with nothing in common
        invited = Booking.objects.filter(invitation__agent=calendar.agent, invitation__key=entry.event)
        same_event = invited.values("request__meeting").union(
            Visit.objects.filter(key=entry.key).values("request__meeting")
        )
        here |= Q(pk__in=[each["request__meeting"] for each in same_event], service=link.service)
    near = Q(state__in=Meeting.OPEN, starts_at__range=(start - booking.SAME_MEETING, start + booking.SAME_MEETING))
    if entry.start <= now:
        tried = Q(joined_at__isnull=False) | Q(state=State.FAILED)
        been = tried & Q(starts_at__gte=entry.start - booking.SAME_MEETING, ended_at__gt=entry.start)
        near |= Q(state__in=Meeting.ARRIVED) | been
    return Meeting.objects.filter(here, near, agent=calendar.agent).order_by("-starts_at").first()


def go_along(calendar: Calendar, entry: Entry, companion: Companion | None, now: datetime) -> Companion | None:
    """None if it is for this calendar to bring the agent."""
    seen = digest(entry.start, entry.url)
    if not companion or companion.seen != seen or companion.is_called_off or _has_moved_away(companion, entry):
        meeting = meeting_for(calendar, entry, now) or (None if companion else _called_off(calendar, entry))
        if companion and meeting == companion.meeting:
            companion.seen, companion.apart_since = seen, None
            companion.save()
        elif meeting:
            if companion:
                part(companion)
            companion = calendar.companions.create(key=entry.key, meeting=meeting, seen=seen)
        elif not companion or not _holds_back(companion, now):
            if companion:
                part(companion)
            return None
    _tell(calendar, entry, companion, now)
    return companion


def gives_way(visit: Visit, invited: Request | None) -> bool:
    """To an invitation that came later, if the two would otherwise mean two summaries or two bots."""
    mine = visit.request.meeting
    if not invited or visit.called_off or mine.state != State.SCHEDULED:
        return False
    if invited.meeting == mine:
        return invited.member_id == visit.request.member_id
    is_near = abs(invited.meeting.starts_at - mine.starts_at) <= booking.SAME_MEETING
    return is_near and invited.meeting.service == mine.service == Service.MICROSOFT_TEAMS


def part(companion: Companion) -> None:
    Request.objects.filter(companions=companion, standing=False).delete()
    companion.delete()


def hand_over(meeting_id: object) -> None:
    """The bringer's calendar no longer wants the agent there, so one of the others may bring it."""
    left = Companion.objects.filter(meeting=meeting_id, meeting__state=State.CANCELLED, meeting__joined_at=None)  # type: ignore[misc]
    look_again(left)
    for companion in left:
        part(companion)


def look_again(companions: QuerySet[Companion]) -> None:
    """Whatever changed in the bringer's calendar has probably changed in theirs."""
    for calendar in Calendar.objects.filter(companions__in=companions).select_related("member").defer("entries"):
        calendar.watch()
        calendar.review(timezone.now() + FRESH_LOOK)


def ask_for_notes(member: Member, key: str) -> str:
    with atomic():
        theirs = Companion.objects.filter(calendar__member=member, key=key).exclude(meeting__bringer=member)
        if not (companion := theirs.order_by("pk").first()):
            raise NotFound("Nobody else is bringing an agent to that event.")
        meeting = lifecycle.lock(companion.meeting_id)
        require_use(member, meeting.agent)
        bringer = meeting.bringer
        if meeting.state in (State.CANCELLED, State.FAILED):
            raise Conflict("That meeting has no notes.")
        if access.may_read(member, meeting):
            return f"{bringer.display_name} has shared them with you."
        if not meeting.requests.filter(member=member, companions__isnull=False).exists():
            session = page_session(meeting.agent, member, inbox=True)
            # It stands once the call has begun, and so gets the summary if that is shared.
            request = meeting.requests.create(session=session, member=member, standing=bool(meeting.joined_at))
            theirs.filter(pk=companion.pk).update(request=request)
            text = (
                f"{member.display_name} has your {meeting.get_service_display()} call at "
                f"{status.local_time(meeting.starts_at, bringer)} in their calendar, and asks for its notes."
            )
            share = Button(label="Share the notes", action="share", target=f"{meeting.pk}:{member.pk}")
            notify(bringer, meeting.agent, text, subject=str(meeting.pk), buttons=[share])
            audit.record(member, "meeting.notes_asked_for", meeting.pk)
    return f"I've asked {bringer.display_name} to share the notes with you."


def _has_moved_away(companion: Companion, entry: Entry) -> bool:
    """A member who moves their own meeting means the agent to come then instead."""
    meeting = companion.meeting
    is_anothers = meeting.state == State.SCHEDULED and meeting.bringer_id != companion.calendar.member_id
    return is_anothers and abs(meeting.starts_at - entry.start) > booking.SAME_MEETING


def _called_off(calendar: Calendar, entry: Entry) -> Meeting | None:
    """Before this calendar wanted the agent there."""
    cancelled = Meeting.objects.filter(agent=calendar.agent, state=State.CANCELLED, joined_at=None)
    return cancelled.filter(requests__visits__key=entry.key, requests__visits__called_off=True).first()


def _holds_back(companion: Companion, now: datetime) -> bool:
    """Whether its calendar must not book, although no meeting fits the event."""
    return companion.told != OVERRULED if companion.is_called_off else _may_catch_up(companion, now)


def _may_catch_up(companion: Companion, now: datetime) -> bool:
    if companion.meeting.state not in Meeting.OPEN:
        return False
    if not companion.apart_since:
        companion.apart_since = now
        companion.save()
        for theirs in Calendar.objects.filter(visits__request__meeting=companion.meeting).select_related("member"):
            theirs.watch()
    if is_early := now < companion.apart_since + CATCH_UP:
        companion.calendar.review(companion.apart_since + CATCH_UP)
    return is_early


def _tell(calendar: Calendar, entry: Entry, companion: Companion, now: datetime) -> None:
    meeting, member = companion.meeting, calendar.member
    news = "called off" if companion.is_called_off else "brought"
    if news == companion.told or meeting.bringer_id == member.pk or meeting.erased:
        return
    call = f"your {meeting.get_service_display()} call at {status.local_time(entry.start, member)}"
    if companion.is_called_off:
        text = f"{meeting.bringer.display_name} was bringing me to {call}, but I was called off and will stay out."
        button = Button(label="Bring it yourself", action=REJOIN, target=entry.key)
    elif entry.start > now + TELL_AHEAD or meeting.state == State.FAILED or companion.request_id:
        return
    else:
        verb = "is bringing" if meeting.state == State.SCHEDULED else "brought"
        text = f"{meeting.bringer.display_name} {verb} me to {call}, so the notes go to them."
        button = Button(label="Ask for the notes", action=ASK, target=entry.key)
    notify(member, calendar.agent, text, key=f"along:{entry.key}", buttons=[button])
    companion.told = news
    companion.save()
