"""The buttons that an invitation's bringer is offered."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from uuid import UUID

from django.utils import timezone

from agents.buttons import ButtonAction
from meetings.core import booking, status
from triggers.calendar import attending, series, versions
from triggers.calendar.models import Invitation
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import digest


def _invitation_id(target: str) -> UUID:
    try:
        return UUID(target.partition(":")[0])
    except ValueError:
        raise NotFound("There is no such invitation.") from None


@contextmanager
def _acting(member: Member, target: str, action: str) -> Iterator[Invitation]:
    with atomic():
        invitation = series.locked(_invitation_id(target))
        if not invitation or invitation.session.member != member:
            raise NotFound("There is no such invitation.")
        if why := attending.why_cannot(invitation):
            raise Conflict(why)
        yield invitation
        audit.record(member, f"invitation.{action}", invitation.pk)


def follow_series(member: Member, target: str) -> str:
    with _acting(member, target, "followed") as invitation:
        now = invitation.following_since = timezone.now()
        invitation.reminded = invitation.stopped = False
        outcome = attending.attend(invitation, asked=True)
        if not next(outcome.schedule.upcoming(now), None):
            raise Conflict(f"There is nothing left to join. {outcome.schedule.why_nothing(now)}")
        text = f"I'll join every occurrence until {status.local_time(now + attending.FOLLOW_FOR, member)}."
        attending.tell(invitation, [text, *outcome.news], [series.stop_button(invitation), *outcome.buttons])
        invitation.wake()
    return text


def stop_series(member: Member, target: str) -> str:
    with _acting(member, target, "stopped") as invitation:
        series.withdraw(invitation, f"{member.display_name} stopped the series.")
        invitation.stopped = True
        invitation.save()
    return "I won't join this series any more."


def join_after_all(member: Member, target: str) -> str:
    with _acting(member, target, "rejoined") as invitation:
        invitation.bookings.filter(called_off=True, request__meeting__joined_at=None).delete()
        invitation.stopped = False
        return _attend(invitation)


def use_link(member: Member, target: str) -> str:
    with _acting(member, target, "link_confirmed") as invitation:
        attending.trust_link(invitation, new_link(member, target))
        return _attend(invitation)


def new_link(member: Member, target: str) -> str:
    """The link that a button asks about, as long as the event still has it."""
    mark = target.partition(":")[2]
    for invitation in Invitation.objects.filter(pk=_invitation_id(target), session__member=member):
        for occurrence in islice(versions.schedule_of(invitation).upcoming(timezone.now()), attending.LOOK_AHEAD):
            if digest(occurrence.url) == mark:
                return occurrence.url
    raise Conflict("The event no longer has that link.")


def _attend(invitation: Invitation) -> str:
    outcome = attending.attend(invitation, asked=True)
    return " ".join([*map(booking.confirmation, outcome.booked), *outcome.news]) or "Nothing needed changing."


ACTIONS = [ButtonAction(run.__name__, run) for run in (follow_series, stop_series, join_after_all, use_link)]
