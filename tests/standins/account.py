"""What the Google and Microsoft stand-ins share: one account's mail and calendar."""

import email
import time
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import parseaddr

import dkim

from tests.client import MEET
from tests.standins.letters import DANA, dkim_records
from tests.standins.server import StandIn

PAGE = 2


@dataclass
class Appointment:
    uid: str
    start: datetime
    url: str = MEET
    organizer: str = DANA
    slot: datetime | None = None
    sequence: int = 0
    cancelled: bool = False
    body: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    updated: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def end(self):
        return self.start + timedelta(minutes=30)

    def change(self, **fields):
        vars(self).update(fields, updated=datetime.now(UTC), sequence=self.sequence + 1)


@dataclass
class Checked:
    sender: str
    spf: str
    dmarc: str
    domain: str


def _public_key(name, timeout):
    return dkim_records().get(name.decode(), "").encode()


class Account(StandIn):
    address = "notes@acme.example"

    def __init__(self):
        super().__init__()
        self.inbox = []  # (id, raw, when); a mail's place in it is the sync state
        self.sent, self.appointments = [], []
        self.oldest_state, self.revoked = 0, False

    def deliver(self, raw, sender="bounces@mail.example", spf="pass", internal=False):
        """`sender` is the envelope's. A mail from inside the organization is not checked."""
        domain = parseaddr(email.message_from_bytes(raw)["From"])[1].partition("@")[2]
        signature = dkim.DKIM(raw)
        signed = b"DKIM-Signature" in raw and signature.verify(dnsfunc=_public_key) and signature.domain.decode()
        dmarc = "pass" if domain in (signed, spf == "pass" and sender.partition("@")[2]) else "fail"
        raw = self.as_stored(raw, None if internal else Checked(sender, spf, dmarc, domain))
        self.inbox.append((f"m{len(self.inbox)}_{uuid.uuid4().hex[:6]}", raw, time.time()))

    def expire_sync_state(self):
        self.oldest_state = len(self.inbox)

    def add(self, *arguments, **fields):
        self.appointments.append(Appointment(*arguments, **fields))
        return self.appointments[-1]

    def between(self, start, end):
        start, end = datetime.fromisoformat(start), datetime.fromisoformat(end)
        assert start.tzinfo and end.tzinfo
        return [each for each in self.appointments if each.end > start and each.start < end]

    def raw_of(self, message_id):
        return next((raw for each, raw, _ in self.inbox if each == message_id), None)


def paged(items, token):
    """The first page is empty, as both services allow. Returns a page, and the next one's token if there is one."""
    if not token:
        return [], "0" if items else None
    end = int(token) + PAGE
    return items[int(token) : end], str(end) if end < len(items) else None
