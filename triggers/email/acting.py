"""Acts on a mail whose sender is known. Callers hold the agent's lock."""

import re
from dataclasses import dataclass
from datetime import timedelta
from email.utils import parseaddr

from django.conf import settings
from django.utils import timezone

from agents.access import require_use
from agents.messages import post
from agents.models import Agent
from agents.sessions import hear
from meetings.core.eligibility import why_not_bring
from meetings.text.links import find_link
from meetings.text.wishes import speaks_of_time
from triggers.calendar import invitations
from triggers.calendar.events import Invite
from triggers.email import intake, threads
from triggers.email.models import Incoming, Letter, Mailbox, Thread
from triggers.email.proof import Proof
from triggers.email.reading import quotes
from triggers.email.reading.body import Body
from triggers.email.reading.headers import ADDRESS, Mail
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import digest

# Some automatic responders set no header, so only a limit ends a loop with them.
ANSWERS_AN_HOUR = 60
ANSWERS_AN_HOUR_IN_A_THREAD = 20
MAX_COPIED = 200
# A quoted link would let the agent press the member's own buttons.
ACTION_LINK = re.compile(r"(?:/|%2F)mail(?:/|%2F)act(?:/|%2F)\S+", re.I)


@dataclass
class Arrival:
    mailbox: Mailbox
    mail: Mail
    body: Body | None = None
    invite: Invite | None = None
    why_unreadable: str = ""

    @classmethod
    def read(cls, mailbox: Mailbox, mail: Mail) -> Arrival:
        arrival = cls(mailbox, mail)
        try:
            arrival.body = Body(mail)
            arrival.invite = arrival.body.invite()
        except Refusal as why:
            arrival.why_unreadable = str(why)
        return arrival

    @property
    def agent(self) -> Agent:
        return self.mailbox.agent

    @property
    def has_calendar(self) -> bool:
        return bool(self.body and self.body.calendar is not None)


def act(incoming: Incoming, arrival: Arrival, member: Member | None, proof: Proof) -> None:
    """`member` is None for the outside organizer of an invitation."""
    fingerprint = fingerprint_of(proof.identity, member)
    if arrival.mailbox.incoming.filter(fingerprint=fingerprint).exists():
        return
    Incoming.objects.filter(pk=incoming.pk).update(fingerprint=fingerprint)
    try:
        with atomic():
            if member:
                _from_member(arrival, member, proof)
            elif arrival.invite:
                invitations.from_organizer(arrival.agent, arrival.mailbox.address, arrival.invite, arrival.mail.author)
    except Refusal as why:
        if member and (thread := _thread_to_answer(arrival, member)):
            noun = "invitation" if arrival.has_calendar else "mail"
            post(threads.session_in(thread, member), member, f"I can't act on this {noun}. {why}")


def fingerprint_of(identity: str, member: Member | None) -> str:
    return digest(identity, member and member.pk)


def words_of(arrival: Arrival, member: Member, *, opens_thread: bool) -> tuple[str, str]:
    """What the member wrote, and what they pointed at. A link in a quotation counts only in a thread's first mail."""
    text, subject = ACTION_LINK.sub("/", arrival.body.text if arrival.body else ""), arrival.mail.subject
    own, rest = quotes.split(text, [member.name, member.email, arrival.mail.author_name])
    tells_when = speaks_of_time(subject) and find_link(f"{own}\n{rest}")
    if opens_thread and (not own or tells_when or (find_link(subject) and not find_link(own))):
        own = f"{subject}\n\n{own}".strip()
    below = quotes.forwarded(rest) if opens_thread else ""
    return own, below if not find_link(own) or quotes.A_TIME.search(below) else ""


def copied(arrival: Arrival, member: Member, recipients: list[str]) -> list[str]:
    """With the attendees of the member's own event, and less agents and rooms."""
    if (invite := arrival.invite) and invite.main.organizer == member.email:
        recipients = [*recipients, *filter(ADDRESS.fullmatch, sorted(invite.attendees.difference(recipients)))]
    agents = {box.address for box in (*intake.mailboxes_for(recipients), *Mailbox.objects.filter(name__in=recipients))}
    left_out = {*agents, *(arrival.invite.rooms if arrival.invite else ()), parseaddr(settings.DEFAULT_FROM_EMAIL)[1]}
    return [each for each in recipients if each not in left_out and not each.endswith(".calendar.google.com")]


def _from_member(arrival: Arrival, member: Member, proof: Proof) -> None:
    require_use(member, arrival.agent)
    if arrival.why_unreadable:
        raise Refusal(arrival.why_unreadable)
    if arrival.invite:
        _invite(arrival, arrival.invite, member, proof)
        return
    own, quoted = words_of(arrival, member, opens_thread=not threads.is_reply(arrival.agent, arrival.mail))
    if not own and not quoted:
        raise Refusal("It has no text of your own.")
    if thread := _thread_to_answer(arrival, member):
        session = threads.session_in(thread, member)
        threads.share_meetings(thread, session)
        hear(session, member, own, quoted=quoted)


def _invite(arrival: Arrival, invite: Invite, member: Member, proof: Proof) -> None:
    agent, mail = arrival.agent, arrival.mail
    if not all(event.cancelled for event in invite.events) and (why := why_not_bring(member, agent)):
        raise Refusal(why)
    if len(readers := copied(arrival, member, proof.recipients)) > MAX_COPIED:
        raise Refusal(f"It went to more than {MAX_COPIED} people, and I would have to mail the notes to each.")
    invitation = invitations.from_member(
        agent,
        arrival.mailbox.address,
        invite,
        member,
        readers,
        lambda: threads.session_in(threads.open_for(agent, mail), member),
    )
    if invitation:
        threads.note_received(threads.of(invitation.session), mail, member)


def _thread_to_answer(arrival: Arrival, member: Member) -> Thread | None:
    """None once the member is past a limit, which they are told once."""
    recent = Letter.objects.filter(member=member, answered=True, at__gt=timezone.now() - timedelta(hours=1))
    if (room := ANSWERS_AN_HOUR - recent.filter(thread__agent=arrival.agent).count()) < 0:
        return None
    thread = threads.open_for(arrival.agent, arrival.mail)
    if (room := min(room, ANSWERS_AN_HOUR_IN_A_THREAD - recent.filter(thread=thread).count())) < 0:
        return None
    threads.note_received(thread, arrival.mail, member, answered=True)
    if not room:
        text = "I've had too many mails from you within an hour, and won't read more of them for a while."
        post(threads.session_in(thread, member), member, text)
    return thread if room else None
