"""Decides whose a mail is. What is proved is acted on, what may be a member's waits for them, the rest is dropped."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from agents.access import may_use
from triggers.calendar import invitations, versions
from triggers.email import acting, confirming, intake, proof
from triggers.email.acting import Arrival
from triggers.email.models import Incoming, Mailbox
from triggers.email.reading.headers import Mail
from triggers.email.transports.base import transport_of
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

FETCH_PATIENCE = timedelta(days=1)
# After this long without DNS, a member is asked to confirm their mail instead.
DNS_PATIENCE = timedelta(minutes=10)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BelievedSender:
    member: Member | None  # None for an outside organizer
    proof: proof.Proof | None


@intake.read_mail
def read_mail(incoming_id: str) -> None:
    pending = Incoming.objects.filter(pk=incoming_id, pending=True)
    if not (incoming := pending.select_related("mailbox__agent__organization", "mailbox__trigger").first()):
        return
    arrival = _open(incoming)
    verdict = _judge(incoming, arrival) if arrival else None
    with atomic():
        versions.lock(incoming.mailbox.agent_id)
        pending.update(pending=False, raw=None, source={})
        if not arrival or not verdict:
            return
        if verdict.proof:
            acting.act(incoming, arrival, verdict.member, verdict.proof)
        elif verdict.member and may_use(verdict.member, arrival.agent):
            confirming.hold(incoming, arrival, verdict.member)


def _open(incoming: Incoming) -> Arrival | None:
    if (raw := intake.unpack(incoming.raw) if incoming.raw else _fetch(incoming)) is None:
        return None
    try:
        mail = Mail(raw)
    except Refusal as why:
        log.warning("Mail %s was dropped: %s", incoming.pk, why)
        return None
    if not mail.author or mail.must_go_unanswered or is_ours(mail.author):
        return None
    arrival = Arrival.read(incoming.mailbox, mail)
    if (mail.is_generated and not arrival.has_calendar) or (arrival.invite and arrival.invite.is_an_answer):
        return None
    return arrival


def _fetch(incoming: Incoming) -> bytes | None:
    mailbox = incoming.mailbox
    try:
        return transport_of(mailbox).fetch(mailbox, incoming.source)
    except (Retry, Refusal) as why:
        if timezone.now() - incoming.received_at < FETCH_PATIENCE:
            raise why if isinstance(why, Retry) else Retry(str(why)) from None
        mailbox.report("A mail was lost", str(why))
        return None


def is_ours(address: str) -> bool:
    on_our_domain = address.endswith(f"@{settings.EMAIL_AGENT_DOMAIN}") and intake.mailboxes_for([address]).exists()
    return on_our_domain or Mailbox.objects.filter(name=address).exists()


def _judge(incoming: Incoming, arrival: Arrival) -> BelievedSender | None:
    mail, agent, invite = arrival.mail, arrival.agent, arrival.invite
    members = Member.objects.filter(organization_id=agent.organization_id, is_active=True)
    if (claimed := _sent_in_anothers_name(arrival)) and (member := members.filter(email=claimed).first()):
        return BelievedSender(member, None)
    author = members.filter(email=mail.author).first()
    if invite and not (author and may_use(author, agent)) and invitations.may_matter(agent, invite, mail.author):
        return BelievedSender(None, _prove(incoming, arrival, patience=FETCH_PATIENCE))
    return BelievedSender(author, _prove(incoming, arrival, patience=DNS_PATIENCE)) if author else None


def _sent_in_anothers_name(arrival: Arrival) -> str | None:
    """Outlook forwards an invitation as its organizer, and iCloud sends one as itself. Neither proves the person."""
    mail, invite = arrival.mail, arrival.invite
    if not invite:
        return None
    if mail.author.endswith((".apple.com", "@imip.me.com")) and invite.answer_to.lower() != invite.main.organizer:
        return invite.main.organizer
    return next((each for each in mail.addresses("sender") if each not in (mail.author, invite.delegate)), None)


def _prove(incoming: Incoming, arrival: Arrival, patience: timedelta) -> proof.Proof | None:
    mailbox, mail = incoming.mailbox, arrival.mail
    if not arrival.body:
        return None  # too large or too tangled to check
    results = transport_of(mailbox).results(incoming, mail)
    guests = arrival.invite.guests if arrival.invite else frozenset()
    try:
        return proof.prove(mail, mailbox.address, results, guests=guests)
    except Retry:
        if timezone.now() - incoming.received_at < patience:
            raise
        return None
