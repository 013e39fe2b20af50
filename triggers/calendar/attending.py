"""Brings an invitation's bookings in line with its schedule. Callers hold the agent's lock."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice, takewhile

from django.utils import timezone

from agents.buttons import Button
from agents.messages import post
from meetings.core import booking, status
from meetings.core.eligibility import why_not_bring
from meetings.models import Request, State
from triggers.calendar import holding, planning
from triggers.calendar.models import Booking, Invitation
from triggers.calendar.schedule import Occurrence, Schedule
from triggers.calendar.versions import schedule_of
from willow.errors import Refusal
from willow.text import digest

FOLLOW_FOR = timedelta(days=90)
# How many occurrences are looked at for ones to book.
LOOK_AHEAD = 200
MAX_BOOKED = 20
MAX_LINKS = 50


@dataclass
class Outcome:
    schedule: Schedule
    booked: list[Request] = field(default_factory=list)  # or moved
    news: list[str] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)
    wanted: list[Occurrence] = field(default_factory=list)
    coming: bool = False  # to any of those


def attend(invitation: Invitation, *, asked: bool = False) -> Outcome:
    """Only a bringer who has just `asked` hears again of what was refused before."""
    now, schedule = timezone.now(), schedule_of(invitation)
    bookings = {each.slot: each for each in invitation.bookings.select_related("request__meeting", "request__session")}
    for each in bookings.values():
        holding.notice_withdrawal(each)
    outcome = Outcome(schedule, wanted=_wanted(invitation, schedule, bookings, now))
    for slot in bookings.keys() - {each.slot for each in outcome.wanted}:
        _take_back(invitation, bookings[slot], outcome, now)
    told, invitation.refused = [] if asked else invitation.refused, []
    for occurrence in outcome.wanted:
        try:
            _book(invitation, occurrence, bookings.get(occurrence.slot), outcome, now)
        except Refusal as why:
            invitation.refused.append(mark := digest(occurrence.start.timestamp(), why))
            if mark not in told:
                outcome.news.append(f"I can't join the meeting at {_time(invitation, occurrence.start)}. {why}")
            if stale := bookings.get(occurrence.slot):
                booking.cancel(stale.request, str(why))
                stale.delete()
    standing = set(invitation.bookings.filter(called_off=False).values_list("slot", flat=True))
    outcome.coming = any(each.slot in standing for each in outcome.wanted)
    planning.note_events(invitation, outcome.wanted)
    invitation.last_start = max([invitation.last_start, *(each.start for each in outcome.wanted)])
    invitation.save()
    return outcome


def tell(invitation: Invitation, lines: list[str], buttons: list[Button]) -> None:
    if lines:
        post(invitation.session, invitation.session.member, "\n\n".join(lines), buttons=buttons)


def report(invitation: Invitation, outcome: Outcome) -> None:
    tell(invitation, [*map(booking.confirmation, outcome.booked), *outcome.news], outcome.buttons)


def why_cannot(invitation: Invitation) -> str | None:
    session = invitation.session
    if not session.agent.triggers.filter(kind=session.trigger).exists():
        return f"{session.agent.name} no longer takes invitations."
    return why_not_bring(session.member, session.agent)


def rejoin_button(invitation: Invitation) -> Button:
    return Button(label="Join after all", action="join_after_all", target=str(invitation.pk))


def trust_link(invitation: Invitation, url: str) -> None:
    invitation.links = [*(each for each in invitation.links if each != url), url][-MAX_LINKS:]


def _wanted(
    invitation: Invitation, schedule: Schedule, bookings: dict[datetime | None, Booking], now: datetime
) -> list[Occurrence]:
    upcoming = [] if invitation.stopped else list(islice(schedule.upcoming(now), LOOK_AHEAD))
    if not schedule.recurring:
        return upcoming[:MAX_BOOKED]
    if upcoming and _first_is_open_to_choice(invitation, schedule, upcoming, bookings, now):
        invitation.first_slot = upcoming[0].slot
    wanted = [each for each in upcoming if each.slot == invitation.first_slot]
    if not (since := invitation.following_since):
        return wanted
    followed = takewhile(lambda each: each.start <= since + FOLLOW_FOR, upcoming)
    due = holding.one_at_a_time(followed, lambda each: each.slot in bookings and bookings[each.slot].called_off, now)
    return list(dict.fromkeys([*wanted, *due]))


def _first_is_open_to_choice(
    invitation: Invitation,
    schedule: Schedule,
    upcoming: list[Occurrence],
    bookings: dict[datetime | None, Booking],
    now: datetime,
) -> bool:
    """Moving the series moves the agent's one visit. Cancelling that occurrence, or holding it, uses the visit up."""
    visit = bookings.get(slot := invitation.first_slot)
    if visit and (visit.called_off or visit.request.meeting.joined_at):
        return False
    if slot is None:
        return True
    if schedule.is_cancelled(slot):
        # The agent's own calendar shows a moved series as cancelled occurrences and new ones.
        return bool(visit and upcoming[0].slot and not schedule.has_slot(upcoming[0].slot))
    if any(each.slot == slot for each in upcoming):
        return False
    return not schedule.has_slot(slot) if visit is None else visit.start > now or holding.is_open(visit)


def _take_back(invitation: Invitation, held: Booking, outcome: Outcome, now: datetime) -> None:
    schedule, meeting = outcome.schedule, held.request.meeting
    cancelled = schedule.is_cancelled(held.slot)
    if not holding.is_open(held):
        if cancelled and not meeting.joined_at:
            held.delete()  # inviting the agent again starts afresh
        return
    if not cancelled and held.start <= now:
        running_over = any(each.start == held.start for each in islice(schedule.upcoming(held.start), LOOK_AHEAD))
        if running_over or meeting.state == State.LIVE:
            return
    why = "It was cancelled." if cancelled else "The event has changed." if outcome.wanted else _why_not(schedule, now)
    booking.cancel(held.request, why)
    verb = "I've left" if meeting.state == State.LIVE else "I won't join"
    outcome.news.append(f"{verb} the meeting at {_time(invitation, meeting.starts_at)}. {why}")
    if meeting.state != State.LIVE:
        held.delete()


def _why_not(schedule: Schedule, now: datetime) -> str:
    return "I no longer join this series." if next(schedule.upcoming(now), None) else schedule.why_nothing(now)


def _book(invitation: Invitation, wanted: Occurrence, held: Booking | None, outcome: Outcome, now: datetime) -> None:
    url = wanted.url if wanted.url in invitation.links else _ask_about_link(invitation, wanted, held, outcome)
    if not url or (held and (held.start, held.link) == (wanted.start, digest(url))):
        return
    link, join_at = booking.read_link(url), wanted.start if wanted.start > now else None
    if held and held.called_off:
        outcome.news.append(
            f"The meeting is now at {_time(invitation, wanted.start)}. I was called off, so I'll stay out."
        )
        outcome.buttons.append(rejoin_button(invitation))
    elif held:
        if not holding.move(held, wanted.start, link, now):
            return
        outcome.booked.append(held.request)
    else:
        session, series = invitation.session, invitation.pk.hex if wanted.slot else ""
        request = booking.request_join(
            session, session.member, link, join_at=join_at, title=wanted.title, series=series
        )
        held = Booking(invitation=invitation, slot=wanted.slot, request=request)
        outcome.booked.append(request)
    held.start, held.link = wanted.start, digest(url)
    held.save()


def _ask_about_link(invitation: Invitation, wanted: Occurrence, held: Booking | None, outcome: Outcome) -> str:
    """Returns the link to use meanwhile."""
    if (mark := digest(wanted.url)) not in invitation.asked:
        invitation.asked = [*invitation.asked, mark][-MAX_LINKS:]
        outcome.news.append(
            f"The meeting at {_time(invitation, wanted.start)} has a new link, which no member sent me. "
            "I'll keep to the old one unless you confirm it."
        )
        outcome.buttons.append(Button(label="Use the new link", action="use_link", target=f"{invitation.pk}:{mark}"))
    current = [url for url in invitation.links if held and digest(url) == held.link]
    return str(next(iter(current or invitation.links[-1:]), ""))


def _time(invitation: Invitation, moment: datetime) -> str:
    return status.local_time(moment, invitation.session.member)
