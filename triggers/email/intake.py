"""Stores what a transport has received. Each mail then has a job of its own, so a bad one holds up no other."""

import base64
from collections.abc import Iterable

from django.conf import settings
from django.db.models import QuerySet

from triggers.email.models import Incoming, Mailbox
from triggers.email.reading.headers import MAX_BYTES, MAX_HEADER_BYTES
from triggers.email.reading.results import domain_of
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import digest, storable

# Its work is in receiving.py.
read_mail = job("email.read_mail", queue="mail", max_pause=60)


def mailboxes_for(recipients: Iterable[str]) -> QuerySet[Mailbox]:
    """Routes on the envelope, which only ever reaches addresses on this server's own domain."""
    parts = (storable(address).strip().lower().rpartition("@") for address in recipients)
    names = [name for name, _, domain in parts if domain == settings.EMAIL_AGENT_DOMAIN and "@" not in name]
    return Mailbox.objects.filter(name__in=names)


def take(
    mailbox: Mailbox,
    delivery_id: object,
    *,
    raw: bytes | None = None,
    source: dict[str, str] | None = None,
    dmarc_passed: bool = False,
    spf_passed_for: str = "",
) -> None:
    """Give the mail itself, or the `source` from which the mailbox's transport can fetch it.

    `spf_passed_for` is the envelope's sender, if the provider says outside the mail that its SPF check passed.
    """
    fields = {"raw": None if raw is None else pack(raw), "source": source or {}, "dmarc_passed": dmarc_passed}
    defaults = {**fields, "spf_domain": storable(domain_of(spf_passed_for))[-254:]}
    with atomic():
        incoming, new = Incoming.objects.get_or_create(mailbox=mailbox, key=digest(delivery_id), defaults=defaults)
        if new:
            read_mail.enqueue(incoming.pk, owner=mailbox.agent.organization_id)


def pack(raw: bytes) -> dict[str, object]:
    """Of a mail that is too large, only enough is kept to tell its sender so."""
    too_large = len(raw) > MAX_BYTES
    return {"bytes": base64.b64encode(raw[: MAX_HEADER_BYTES + 1] if too_large else raw).decode(), "cut": too_large}


def unpack(packed: dict[str, str]) -> bytes:
    return base64.b64decode(packed["bytes"]).ljust(MAX_BYTES + 1 if packed["cut"] else 0)
