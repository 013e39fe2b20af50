"""Follows the agent's own calendar, where an organizer can move an event without mailing anyone.

Anyone can put an event there, so it only ever updates an invitation that a mail authorized.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, takewhile
from typing import Protocol
from urllib.parse import unquote

from django.db.models import Max, Q
from django.utils import timezone

from agents.models import Agent
from meetings.models import Meeting
from meetings.text.links import find_links
from meetings.text.services import Service
from triggers.calendar import attending, series, versions
from triggers.calendar.events import Event
from triggers.calendar.models import Booking, Invitation, Version
from triggers.calendar.schedule import Occurrence, Schedule
from willow.outbox.transactions import atomic

WINDOW = timedelta(days=30)
# For calendars that keep no sequence.
ANY_SEQUENCE = 10**18


@dataclass(frozen=True)
class ShownOccurrence:
    """One occurrence as the calendar shows it. The event's stamp is its last change there."""

    id: str
    event: Event
    body: str = ""


class Calendar(Protocol):
    def between(self, start: datetime, end: datetime) -> Iterable[ShownOccurrence]:
        """Every occurrence that touches this time. Raises Retry rather than give only some."""

    def find(self, entry_id: str) -> ShownOccurrence | None:
        """None if it was deleted or cancelled."""


def follow(agent: Agent, calendar: Calendar) -> None:
    now = timezone.now()
    booked = Booking.objects.filter(invitation__agent=agent, request__meeting__state__in=Meeting.OPEN)
    watched = Q(pk__in=booked.values("invitation")) | Q(last_start__gt=now) | Q(following_since__isnull=False)
    invitations = list(Invitation.objects.filter(watched, agent=agent, stopped=False).select_related("session__member"))
    if not invitations:
        return
    # Far enough to learn each booking's id, by which it is found if it leaves the window.
    furthest = booked.filter(remote_id="").aggregate(start=Max("start"))["start"] or now
    end = max(now + WINDOW, furthest + timedelta(days=1))
    shown = defaultdict(list)
    for entry in calendar.between(now, end):
        shown[versions.key_of(entry.event.uid)].append(entry)
    for invitation in invitations:
        entries = [each for each in shown[invitation.key] if each.event.organizer == invitation.organizer]
        if changes := list(_changes(invitation, entries, calendar, now, end)):
            _apply(invitation, changes)
        for entry in entries:
            held = invitation.bookings.filter(slot=entry.event.slot).exclude(remote_id=entry.id)
            if held.exists():
                held.update(remote_id=entry.id)


def _changes(
    invitation: Invitation, entries: list[ShownOccurrence], calendar: Calendar, now: datetime, end: datetime
) -> Iterator[Event]:
    schedule = versions.schedule_of(invitation)
    ids = dict(invitation.bookings.exclude(remote_id="").values_list("slot", "remote_id"))
    if not (model := schedule.whole or next(iter(schedule.changes.values()), None)):
        return
    expected = {each.slot: each for each in takewhile(lambda each: each.start < end, schedule.upcoming(now))}
    seen = {
        each.event.slot: _as_known(each, invitation) for each in entries if _was_invited_to(each.event.slot, schedule)
    }
    for slot in expected.keys() - seen.keys():
        gone = Event(uid=model.uid, sequence=ANY_SEQUENCE, stamp=now, slot=slot, cancelled=True)
        if slot in ids:
            seen[slot] = _as_known(moved, invitation) if (moved := calendar.find(ids[slot])) else gone
        elif entries and schedule.recurring:  # the series is there, and this occurrence is not
            seen[slot] = gone.model_copy(update={"stamp": max(each.event.stamp for each in entries)})
    for slot, event in seen.items():
        if change := _difference(event, expected.get(slot), invitation):
            yield change.model_copy(update={"uid": model.uid, "slot": slot})


def _was_invited_to(slot: datetime | None, schedule: Schedule) -> bool:
    return (
        slot is not None if schedule.recurring else slot in schedule.changes or (slot is None and bool(schedule.whole))
    )


def _as_known(entry: ShownOccurrence, invitation: Invitation) -> Event:
    """With its link as the invitation has it, if the calendar only spells that another way."""
    event = entry.event
    same = (url for url in invitation.links if unquote(url) == unquote(event.url))
    twins = (url for url in invitation.links if _are_one_teams_meeting(url, event.url, entry.body))
    return event.model_copy(update={"url": next(chain(same, twins), event.url)})


def _are_one_teams_meeting(known: str, shown: str, body: str) -> bool:
    """Its short link and its long one share nothing, but Teams writes just those two into an event's body."""
    rooms = {link.room for link in find_links(body) if link.service == Service.MICROSOFT_TEAMS}
    is_pair = sorted(room.isdigit() for room in rooms) == [False, True]
    return is_pair and rooms == {link.room for link in find_links(f"{known} {shown}")}


def _difference(event: Event, expected: Occurrence | None, invitation: Invitation) -> Event | None:
    if event.cancelled or not event.start:
        return event if expected else None
    # A link may be only in the mail's body.
    url = event.url or (expected.url if expected else next(iter(invitation.links[-1:]), ""))
    if expected and (expected.start, expected.url) == (event.start, url):
        return None
    return event.model_copy(update={"url": url})


def _apply(stale: Invitation, changes: list[Event]) -> None:
    stored = [each.event for each in versions.versions_of(stale).filter(sender=Version.CALENDAR)]
    if all(change.model_dump(mode="json") in stored for change in changes):
        return  # a later mail overrules them
    with atomic():
        if invitation := series.locked(stale.pk):
            versions.record(invitation.session.agent, Version.CALENDAR, changes)
            attending.report(invitation, attending.attend(invitation))
            invitation.wake()
