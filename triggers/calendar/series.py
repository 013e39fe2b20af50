"""Joining every occurrence of a series, until it lapses."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.buttons import Button
from meetings.core import booking, status
from meetings.models import Meeting, State
from triggers.calendar import attending, holding, versions
from triggers.calendar.attending import FOLLOW_FOR
from triggers.calendar.models import Invitation, invitation_job
from willow.outbox.transactions import atomic

REMINDER = timedelta(days=7)


def follow_button(invitation: Invitation, label: str = "Join every occurrence") -> Button:
    return Button(label=label, action="follow_series", target=str(invitation.pk))


def stop_button(invitation: Invitation) -> Button:
    return Button(label="Stop joining this series", action="stop_series", target=str(invitation.pk))


def locked(invitation_id: object) -> Invitation | None:
    found = Invitation.objects.filter(pk=invitation_id)  # type: ignore[misc]
    for agent_id in found.values_list("agent_id", flat=True):
        versions.lock(agent_id)
    return found.select_related("session__member", "session__agent__organization").first()


def withdraw(invitation: Invitation, reason: str) -> bool:
    """Stops following, and takes back whatever is still to come. Returns whether anything was."""
    invitation.following_since = None
    invitation.save()
    scheduled = list(invitation.bookings.filter(request__standing=True, request__meeting__state=State.SCHEDULED))
    for held in scheduled:
        booking.cancel(held.request, reason)
        held.delete()
    return bool(scheduled)


@invitation_job
def tend_invitation(invitation_id: str) -> datetime | None:
    with atomic():
        if not (invitation := locked(invitation_id)):
            return None
        now, since = timezone.now(), invitation.following_since
        if why := attending.why_cannot(invitation):
            if withdraw(invitation, why) or since:
                attending.tell(invitation, [f"I won't join any more meetings of this invitation. {why}"], [])
            return None
        if not since:
            return None
        if why := _why_lapsed(invitation, since, now):
            withdraw(invitation, why)
            attending.tell(
                invitation, [f"I've stopped joining this series. {why}"], [follow_button(invitation, "Renew")]
            )
            return None
        return _keep_following(invitation, since + FOLLOW_FOR, now)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.series and meeting.state in (State.FAILED, State.CANCELLED):
        for invitation in Invitation.objects.filter(bookings__request__meeting=meeting, following_since__isnull=False):
            invitation.wake()


def _keep_following(invitation: Invitation, until: datetime, now: datetime) -> datetime | None:
    skipped = invitation.bookings.filter(called_off=True).count()
    outcome = attending.attend(invitation)
    if invitation.bookings.filter(called_off=True).count() > skipped:
        outcome.news.append("I'm skipping that one meeting, and will still join the rest of the series.")
        outcome.buttons.append(stop_button(invitation))
    attending.tell(invitation, outcome.news, outcome.buttons)
    if not next(outcome.schedule.upcoming(now), None):
        return None
    if now >= until - REMINDER and not invitation.reminded:
        invitation.reminded = True
        invitation.save()
        last = status.local_time(until, invitation.session.member)
        text = f"I'll stop joining this series at {last}, unless you renew it."
        attending.tell(invitation, [text], [follow_button(invitation, "Renew"), stop_button(invitation)])
    return min(at for at in (until - REMINDER, until, *(each.start for each in outcome.wanted)) if at > now)


def _why_lapsed(invitation: Invitation, since: datetime, now: datetime) -> str | None:
    if now >= since + FOLLOW_FOR:
        return f"It was not renewed within {FOLLOW_FOR.days} days."
    held = invitation.bookings.filter(start__gte=since).values("request__meeting")
    return holding.why_given_up(Meeting.objects.filter(pk__in=held))
