"""Keeps one booking in line with its occurrence, whether an invitation or a member's own calendar asked for it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Protocol

from django.db.models import QuerySet

from meetings.core import booking
from meetings.models import Meeting, State
from meetings.text.links import Link
from triggers.calendar.models import Held

MAX_MISSED = 3


class Starting(Protocol):
    @property
    def start(self) -> datetime: ...


def is_open(held: Held) -> bool:
    return held.request.standing and held.request.meeting.state in Meeting.OPEN


def notice_withdrawal(held: Held) -> None:
    request = held.request
    if held.called_off or (request.standing and request.meeting.state != State.CANCELLED):
        return
    # Moving it by a reply can swap one request for another.
    others = request.session.requests.filter(pk__gt=request.pk, standing=True, bookings=None)
    if moved := others.filter(meeting__room=request.meeting.room, meeting__state__in=Meeting.OPEN).first():
        held.request = moved
    else:
        held.called_off = True
    held.save()


def move(held: Held, start: datetime, link: Link, now: datetime) -> bool:
    """False if there is nothing left to move. The caller saves `held`."""
    meeting = held.request.meeting
    if held.start == start and is_open(held):
        start = meeting.starts_at  # a new link alone must not undo a move that the bringer made
    elif meeting.joined_at and (held.start == start or (meeting.ended_at and start < meeting.ended_at)):
        return False  # it is the call that the agent has been in, and perhaps been sent out of
    held.request = booking.reschedule(held.request, join_at=start if start > now else None, link=link)
    return True


def one_at_a_time[T: Starting](upcoming: Iterable[T], is_called_off: Callable[[T], bool], now: datetime) -> Iterator[T]:
    """The occurrences of a series that are due a booking: the next is booked as this one starts."""
    for each in upcoming:
        yield each
        if each.start > now and not is_called_off(each):
            return


def why_given_up(series: QuerySet[Meeting]) -> str | None:
    tried = series.filter(state__in=(State.DONE, State.FAILED)).order_by("-starts_at")
    latest = list(tried.values_list("state", flat=True)[:MAX_MISSED])
    return "I missed three of its meetings in a row." if latest == [State.FAILED] * MAX_MISSED else None
