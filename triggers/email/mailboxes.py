"""Keeps each Email trigger's mailbox, and watches those that are accounts."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from agents.models import Trigger
from triggers.calendar import following
from triggers.calendar.models import Invitation
from triggers.email import intake
from triggers.email.models import TRIGGER, Mailbox
from triggers.email.transports.base import Account, Broken, transport_of
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

MAIL_EVERY = timedelta(seconds=10)
CALENDAR_EVERY = timedelta(seconds=30)
WHEN_BROKEN = timedelta(minutes=2)
# A mail can show in a listing some time after it was received.
OVERLAP = timedelta(hours=1)


def on_trigger_saved(instance: Trigger, **_: object) -> None:
    if instance.kind != TRIGGER:
        return
    name = instance.settings["address"]
    mailbox, _new = Mailbox.objects.get_or_create(trigger=instance, defaults={"agent": instance.agent, "name": name})
    moved = {"read_since": timezone.now()} if mailbox.name != name else {}
    Mailbox.objects.filter(pk=mailbox.pk).update(name=name, cursor="", **moved)
    if isinstance(transport_of(mailbox), Account):
        watch_mailbox.enqueue(mailbox.pk, owner=instance.agent.organization_id)
        watch_calendar.enqueue(mailbox.pk, owner=instance.agent.organization_id)


def on_mailbox_deleted(instance: Mailbox, **_: object) -> None:
    """With no mailbox, a cancellation could not be heard."""
    for invitation in Invitation.objects.filter(agent_id=instance.agent_id, last_start__gt=timezone.now()):
        invitation.wake()


@job("email.watch_mailbox", max_pause=120)
def watch_mailbox(mailbox_id: str) -> datetime | None:
    return _watch(mailbox_id, "Reading mail", MAIL_EVERY, _collect)


@job("email.watch_calendar", max_pause=120)
def watch_calendar(mailbox_id: str) -> datetime | None:
    def follow(mailbox: Mailbox, account: Account) -> None:
        following.follow(mailbox.agent, account.calendar(mailbox))

    return _watch(mailbox_id, "Reading the calendar", CALENDAR_EVERY, follow)


def _watch(mailbox_id: str, part: str, every: timedelta, look: Callable[[Mailbox, Account], None]) -> datetime | None:
    mailbox = Mailbox.objects.filter(pk=mailbox_id).select_related("agent", "trigger").first()
    if not mailbox or not isinstance(account := transport_of(mailbox), Account):
        return None
    try:
        look(mailbox, account)
    except Broken as why:
        mailbox.report(part, str(why))
        return timezone.now() + WHEN_BROKEN
    mailbox.report(part, "")
    return timezone.now() + every


def _collect(mailbox: Mailbox, account: Account) -> None:
    began = timezone.now()
    message_ids, cursor = account.new_mail(mailbox)
    with atomic():
        unchanged = Mailbox.objects.filter(pk=mailbox.pk, name=mailbox.name)
        if unchanged.update(cursor=cursor, read_since=max(mailbox.read_since, began - OVERLAP)):
            for message_id in message_ids:
                intake.take(mailbox, message_id, source={"id": message_id})
