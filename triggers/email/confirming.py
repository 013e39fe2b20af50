"""A mail in a member's name that could not be proved waits until they confirm it from their stored address."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from agents.buttons import Button
from agents.messages import post
from meetings.core import status
from triggers.calendar import versions
from triggers.calendar.schedule import Schedule
from triggers.email import acting, intake, threads
from triggers.email.acting import Arrival
from triggers.email.models import Incoming
from triggers.email.proof import Proof, identity_of
from triggers.email.reading.headers import Mail
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import digest

ACTION = "confirm_mail"
HELD_FOR = timedelta(days=3)
# Anyone can forge a mail, and so cause one of these.
ASKS_AN_HOUR = 10
GONE = "That mail has been confirmed already, or has waited more than three days."


def hold(incoming: Incoming, arrival: Arrival, member: Member) -> None:
    mail, earlier = arrival.mail, arrival.mailbox.incoming
    acted, held = acting.fingerprint_of(identity_of(mail), member), digest("held", identity_of(mail))
    recent = Incoming.objects.filter(doubted=member, received_at__gt=timezone.now() - timedelta(hours=1))
    if earlier.filter(fingerprint__in=[acted, held]).exists() or (asked := recent.count()) >= ASKS_AN_HOUR:
        return
    thread = threads.open_for(arrival.agent, mail)
    threads.note_received(thread, mail, member)
    raw = None if arrival.why_unreadable else intake.pack(mail.raw)
    earlier.filter(pk=incoming.pk).update(raw=raw, fingerprint=held, doubted=member, thread=thread)
    session = threads.session_in(thread, member)
    if arrival.why_unreadable:
        post(session, member, f"I can't act on a mail that came in your name. {arrival.why_unreadable}")
        return
    text = (
        f"{'An invitation' if arrival.invite else 'A mail'} came in your name, and I can't prove that you sent it. "
        "If you did, confirm it and I'll act on it. If not, ignore this."
    )
    if asked + 1 == ASKS_AN_HOUR:
        text += f" I ask this {ASKS_AN_HOUR} times an hour at most, so more such mails will be dropped for a while."
    post(session, member, text, buttons=[Button(label="Confirm", action=ACTION, target=str(incoming.pk))])


def confirm(member: Member, target: str) -> str:
    with atomic():
        versions.lock(_held(member, target).mailbox.agent_id)
        incoming = _held(member, target)
        arrival = _reopen(incoming)
        Incoming.objects.filter(pk=incoming.pk).update(raw=None)
        acting.act(incoming, arrival, member, Proof(arrival.mail.addresses("to", "cc"), identity_of(arrival.mail)))
        audit.record(member, "mail.confirmed", incoming.pk)
    return f"Confirmed. {arrival.agent.name} will answer by mail."


def preview(member: Member, target: str) -> list[str]:
    """All that confirming would set off, since the mail may be a forgery dressed as one that they did send."""
    arrival = _reopen(_held(member, target))
    mail, lines = arrival.mail, [f"Subject: {arrival.mail.subject}"]
    if not arrival.invite:
        return [*lines, *filter(None, acting.words_of(arrival, member, opens_thread=True))]
    if any(event.cancelled for event in arrival.invite.events):
        lines.append("It cancels the event, or some of its occurrences.")
    if first := next(Schedule(arrival.invite.events).upcoming(timezone.now()), None):
        lines.append(f"Starts: {status.local_time(first.start, member)}")
    lines += [f"Link: {url}" for url in dict.fromkeys(event.url for event in arrival.invite.events if event.url)]
    copied = acting.copied(arrival, member, mail.addresses("to", "cc"))
    return [*lines, f"Organizer: {arrival.invite.main.organizer or 'none'}", f"Copied: {', '.join(copied) or 'nobody'}"]


def _held(member: Member, target: str) -> Incoming:
    waiting = Incoming.objects.filter(doubted=member, raw__isnull=False, received_at__gt=timezone.now() - HELD_FOR)
    try:
        return waiting.select_related("mailbox__agent__organization").get(pk=UUID(target))
    except ValueError, Incoming.DoesNotExist:
        raise NotFound(GONE) from None


def _reopen(incoming: Incoming) -> Arrival:
    return Arrival.read(incoming.mailbox, Mail(intake.unpack(incoming.raw)))
