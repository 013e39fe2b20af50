"""Which thread a mail belongs to, and each member's session in it."""

import re
import uuid

from agents.models import Agent, Session
from agents.sessions import session_for
from meetings.core import access, controls
from triggers.email.models import TRIGGER, Letter, Thread
from triggers.email.reading.headers import Mail
from willow.orgs.models import Member
from willow.text import digest

REPLY_PREFIX = re.compile(r"^(?:(?:re|aw|sv):\s*)+", re.I)


def find(agent: Agent, mail: Mail) -> Thread | None:
    keys = [_key(each) for each in (*mail.ancestors, mail.message_id) if each]
    letters = Letter.objects.filter(key__in=keys, thread__agent=agent).select_related("thread")
    nearest = min(letters, key=lambda letter: keys.index(letter.key), default=None)
    return nearest.thread if nearest else None


def is_reply(agent: Agent, mail: Mail) -> bool:
    """To a mail that the agent sent or was sent."""
    return Letter.objects.filter(key__in=list(map(_key, mail.ancestors)), thread__agent=agent).exists()


def open_for(agent: Agent, mail: Mail) -> Thread:
    return find(agent, mail) or Thread.objects.create(agent=agent, subject=REPLY_PREFIX.sub("", mail.subject)[:300])


def of(session: Session) -> Thread:
    return Thread.objects.get(pk=session.place["thread"])


def session_in(thread: Thread, member: Member) -> Session:
    key = f"{TRIGGER}:{uuid.uuid5(thread.pk, str(member.pk))}"
    session = session_for(thread.agent, member, TRIGGER, key, {"thread": str(thread.pk)})
    thread.sessions.add(session)
    return session


def share_meetings(thread: Thread, session: Session) -> None:
    """Lets a member ask about those of the thread's meetings whose notes they may read."""
    meetings = access.readable_meetings(session.member).filter(requests__session__mail_threads=thread)
    for meeting in meetings.exclude(requests__session=session).distinct():
        controls.discuss_in(session.member, meeting, session)


def note_received(thread: Thread, mail: Mail, member: Member, *, answered: bool = False) -> None:
    thread.letters.create(key=_key(mail.message_id), message_id=mail.message_id, member=member, answered=answered)


def note_sent(thread: Thread, message_id: str) -> None:
    thread.letters.get_or_create(key=_key(message_id), member=None)


def reply_headers(thread: Thread, member: Member | None) -> dict[str, str]:
    """Follows the member's last mail, or else the one that began the thread."""
    received = thread.letters.exclude(message_id="").order_by("pk").values_list("message_id", flat=True)
    if not (first := received.first()):
        return {}
    parent = received.filter(member=member).last() or first
    return {"In-Reply-To": parent, "References": " ".join(dict.fromkeys([first, parent]))}


def _key(message_id: str) -> str:
    """Amazon SES replaces the id with its own, and tells the sender only the part before the @."""
    name, _, domain = message_id.strip("<>").partition("@")
    return digest(name, "" if domain.endswith("amazonses.com") else domain)
