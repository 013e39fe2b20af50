from datetime import timedelta

from django.utils import timezone

from meetings.models import Meeting
from triggers.email.confirming import HELD_FOR
from triggers.email.models import Incoming, Thread

# Well past the age at which a mail stops being believed.
REMEMBER_REPEATS = timedelta(days=30)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.mail_copies.all().delete()
    threads = Thread.objects.filter(sessions__requests__meeting=meeting)
    Incoming.objects.filter(thread__in=threads).update(raw=None)
    if meeting.deleted:  # a subject goes with the title that it repeats
        threads.exclude(sessions__requests__meeting__state__in=Meeting.OPEN).update(subject="")


def forget_old() -> None:
    now = timezone.now()
    Incoming.objects.filter(received_at__lt=now - REMEMBER_REPEATS).delete()
    Incoming.objects.filter(received_at__lt=now - HELD_FOR, raw__isnull=False).update(raw=None, pending=False)
