"""This package's Celery tasks."""

from triggers.calendar.series import tend_invitation
from triggers.email.mailboxes import watch_calendar, watch_mailbox
from triggers.email.receiving import read_mail
from triggers.email.release import send_copy
from triggers.email.transports.ses import read_queue
from triggers.looped_meet.registering import register
from triggers.own_calendar.reviewing import review_calendar
from triggers.own_calendar.watching import watch_own_calendar
from triggers.slack.audience import note_audience
from triggers.slack.delivery import post_released
from triggers.slack.hearing import handle_events
from triggers.web_chat.playback import play_on

__all__ = [
    "handle_events",
    "note_audience",
    "play_on",
    "post_released",
    "read_mail",
    "read_queue",
    "register",
    "review_calendar",
    "send_copy",
    "tend_invitation",
    "watch_calendar",
    "watch_mailbox",
    "watch_own_calendar",
]
