"""Messages that no socket is waiting for go through Meet's messages API. It cannot tell a repeat, so there is none."""

import logging
from datetime import timedelta

from django.utils import timezone

from agents.models import Message, Turn
from agents.triggers import Undeliverable
from meetings.text.chat import shorten
from triggers.looped_meet import instance
from triggers.looped_meet.turn import defuse, trigger_of
from willow.net import http_client
from willow.outbox import rows
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

# In a turn's data while a socket waits to carry its answer.
AWAITED = "awaited"
STALE = timedelta(hours=1)
REFUSALS = {
    401: "Meet does not accept the registration token.",
    403: "The agent is not in that channel.",
    404: "That channel is gone.",
}

log = logging.getLogger(__name__)


def as_reply(text: str) -> str:
    return shorten(defuse(text), instance.MAX_REPLY_CHARS)


def deliver(message: Message) -> None:
    if message.receipt or Turn.objects.filter(pk=message.turn_id or 0, data__has_key=AWAITED).exists():
        return
    channel, trigger = instance.channel_of(message.session), trigger_of(message.session).first()
    if not channel or not trigger or timezone.now() - message.created_at > STALE:
        raise Undeliverable("Meet cannot take this message.")
    _mark(message, sent=True)
    try:
        answer = instance.call(trigger, "messages", {"channel": channel, "text": as_reply(message.text)})
    except http_client.Unanswered as why:
        if why.never_sent:
            _mark(message, sent=False)
            raise Retry(f"Meet could not be reached: {why}.") from None
        log.warning("Meet may not have got message %s: %s", message.pk, why)
        return
    if answer.status in (429, 503):
        _mark(message, sent=False)
        raise Retry(f"Meet answered {answer.status}.", answer.retry_after)
    if not answer.ok:
        why_not = REFUSALS.get(answer.status, f"Meet answered {answer.status}.")
        trigger_of(message.session).update(problem=f"A message could not be posted. {why_not}")
        raise Undeliverable(why_not)
    trigger_of(message.session).exclude(problem="").update(problem="")


def _mark(message: Message, *, sent: bool) -> None:
    with atomic():
        rows.update(message, receipt={"sent": True} if sent else {})
