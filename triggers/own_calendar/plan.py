"""A calendar's entries beside what its member chose and what is booked. The page and the bookings both read this."""

from collections import defaultdict
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone

from meetings.core.eligibility import why_not_bring
from meetings.models import Meeting, Request
from triggers.calendar import holding, versions
from triggers.calendar.models import Booking
from triggers.own_calendar.entries import Entries, Entry, occurrence_key
from triggers.own_calendar.models import Calendar, Visit
from triggers.own_calendar.rules import Ruling, judge
from willow.errors import NotFound
from willow.orgs.models import Member


class Plan:
    def __init__(self, calendar: Calendar) -> None:
        self.calendar, self.now = calendar, timezone.now()
        self.entries = {each.key: each for each in Entries.validate_python(calendar.entries)}
        self.visits = {each.key: each for each in calendar.visits.select_related("request__meeting__bringer")}
        self.companions = {each.key: each for each in calendar.companions.select_related("meeting__bringer")}
        self.switches = {each.event: each for each in calendar.member.switches.all()}
        self.barred = why_not_bring(calendar.member, calendar.agent)
        self.verdicts = {key: self._judge(entry) for key, entry in self.entries.items()}

    @cached_property
    def invited(self) -> dict[str, Request]:
        """What mailed invitations have booked for the same occurrences."""
        events = {each.event for each in self.entries.values()}
        bookings = Booking.objects.filter(
            invitation__agent=self.calendar.agent,
            invitation__key__in=events,
            request__standing=True,
            request__meeting__state__in=Meeting.OPEN,
        ).select_related("invitation", "request__meeting")
        return {occurrence_key(each.invitation.key, each.slot): each.request for each in bookings}

    @cached_property
    def brought(self) -> dict[str, Meeting]:
        """Where the agent comes whatever this member chooses: by an invitation, or from a colleague's calendar."""
        theirs = Visit.objects.filter(
            key__in=self.entries,
            request__standing=True,
            request__meeting__agent=self.calendar.agent,
            request__meeting__state__in=Meeting.OPEN,
        ).exclude(calendar__member=self.calendar.member)
        requests = {each.key: each.request for each in theirs.select_related("request__meeting__bringer")}
        return {key: request.meeting for key, request in (requests | self.invited).items()}

    def upcoming(self) -> list[Entry]:
        return [each for each in self.entries.values() if each.end > self.now]

    def due(self) -> set[str]:
        """The occurrences that should be booked by now."""
        events = defaultdict(list)
        for entry in self.upcoming():
            if self.verdicts[entry.key].wanted:
                events[entry.event].append(entry)
        return {each.key for some in events.values() for each in holding.one_at_a_time(some, self._is_off, self.now)}

    def _is_off(self, entry: Entry) -> bool:
        visit, companion = self.visits.get(entry.key), self.companions.get(entry.key)
        return bool((visit and visit.called_off) or (companion and companion.is_called_off))

    def _judge(self, entry: Entry) -> Ruling:
        if self.barred:
            return Ruling(False, self.barred, open_to_choice=False)
        return judge(entry, self.calendar.join, self.switches.get(entry.event))


def calendars() -> QuerySet[Calendar]:
    return Calendar.objects.select_related("member", "agent__organization").order_by("connected_at")


def locked(calendar_id: object) -> Calendar | None:
    """A calendar's bookings change under its agent's lock, as an invitation's do."""
    found = calendars().filter(pk=calendar_id)  # type: ignore[misc]
    for agent_id in found.values_list("agent_id", flat=True):
        versions.lock(agent_id)
        return found.filter(agent_id=agent_id).first() or locked(calendar_id)
    return None


def find_entry(member: Member, key: str) -> list[tuple[Calendar, Entry]]:
    """In each of the member's calendars that has it."""
    theirs = calendars().filter(member=member)
    if found := [(each, Entry(**entry)) for each in theirs for entry in each.entries if entry["key"] == key]:
        return found
    raise NotFound("Your calendar no longer has that event.")
