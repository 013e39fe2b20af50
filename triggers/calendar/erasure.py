"""What is kept of an invitation goes with its meetings."""

from datetime import timedelta

from django.utils import timezone

from meetings.models import Meeting
from triggers.calendar import answers, invitations, versions
from triggers.calendar.models import Invitation

# Long enough to know a late copy of an old version for what it is.
KEEP_AFTER_LAST_MEETING = timedelta(days=120)


def on_erased(meeting: Meeting, **_: object) -> None:
    """A series that is still joined keeps its schedule, without which the other meetings could not follow it."""
    for invitation in Invitation.objects.filter(bookings__request__meeting=meeting, following_since=None).distinct():
        if not invitation.bookings.filter(request__meeting__state__in=Meeting.OPEN).exists():
            invitation.session.messages.filter(kind=answers.KIND).delete()
            versions.versions_of(invitation).delete()
            invitation.links, invitation.organizer, invitation.stopped = [], "", True
            invitation.save()


def forget_old() -> None:
    for invitation in Invitation.objects.filter(last_start__lt=timezone.now() - KEEP_AFTER_LAST_MEETING):
        invitations.forget(invitation)
    versions.forget_unclaimed()
