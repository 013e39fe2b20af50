"""Writes and signs the mails that people send, and reads those that Willow sends."""

import base64
import email
import email.policy
import re
import uuid
from datetime import UTC, datetime
from email.message import EmailMessage
from email.utils import format_datetime, getaddresses
from functools import cache

import dkim
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.client import MEET

DOMAIN = "agents.acme.example"
AGENT, DANA, LEE = f"support-agent@{DOMAIN}", "dana@acme.example", "lee@acme.example"
PRIYA = "priya@customer.example"
SIGNERS = ("acme.example", "customer.example", "other.example", "google.com")


@cache
def key(owner):
    return rsa.generate_private_key(65537, 2048 if owner == "service account" else 1024)


def pem(owner):
    private, plain = serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    return key(owner).private_bytes(serialization.Encoding.PEM, private, plain)


def dkim_records():
    def public(domain):
        return (
            key(domain)
            .public_key()
            .public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        )

    return {
        f"s1._domainkey.{each}.": f"v=DKIM1; k=rsa; p={base64.b64encode(public(each)).decode()}" for each in SIGNERS
    }


def sign(raw, domain, *, key_of=None, **options):
    return dkim.sign(raw, b"s1", domain.encode(), pem(key_of or domain), **options) + raw


def sign_as_exchange(raw, domain="acme.example"):
    """Neither To nor Cc."""
    return sign(raw, domain, include_headers=b"From:Date:Subject:Message-ID:Content-Type:MIME-Version".split(b":"))


def letter(
    text="", *, by=DANA, to=(AGENT,), cc=(), subject="Hello", calendar=None, reply_to=None, signed=True, **headers
):
    mail = EmailMessage(email.policy.SMTP)
    written = {"From": by, "To": ", ".join(to), "Cc": ", ".join(cc), "Subject": subject}
    written |= {"Date": format_datetime(datetime.now(UTC)), "Message-ID": f"<{uuid.uuid4().hex}@mail.example>"}
    if reply_to:
        written |= {"In-Reply-To": reply_to["Message-ID"], "References": reply_to["Message-ID"]}
    for name, value in (written | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        if value:
            mail[name] = value
    mail.set_content(text)
    if calendar:
        mail.add_alternative(calendar, "calendar", params={"method": re.search(r"METHOD:(\w+)", calendar)[1]})
    return sign(mail.as_bytes(), by.partition("@")[2]) if signed else mail.as_bytes()


def utc(moment):
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def ics(
    start,
    *more,
    url=MEET,
    uid="e1@google.com",
    sequence=0,
    method="REQUEST",
    organizer=DANA,
    guests=(AGENT,),
    stamp=None,
):
    """`start` is a time or a whole DTSTART line, and `more` are other lines of the event."""
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", f"METHOD:{method}", "BEGIN:VEVENT", f"UID:{uid}", f"SEQUENCE:{sequence}"),
        f"DTSTAMP:{utc(stamp or datetime.now(UTC))}",
        start if isinstance(start, str) else f"DTSTART:{utc(start)}",
        *("DURATION:PT30M", "SUMMARY:Pricing review", f"LOCATION:{url}", f"ORGANIZER:mailto:{organizer}"),
        *(f"ATTENDEE;RSVP=TRUE:mailto:{guest}" for guest in guests),
        *more,
        *("END:VEVENT", "END:VCALENDAR", ""),
    ]
    return "\r\n".join(lines)


class Sent:
    """A mail as its receiver has it."""

    def __init__(self, raw, recipients=None):
        self.raw, self.mail = raw, email.message_from_bytes(raw, policy=email.policy.default)
        named = [address for _, address in getaddresses(self.mail.get_all("To", []) + self.mail.get_all("Cc", []))]
        self.recipients = list(recipients or named)

    def __getitem__(self, header):
        return self.mail[header]

    def __repr__(self):
        return f"<To {self.recipients}: {self.text}>"

    def part(self, kind):
        return next((part for part in self.mail.walk() if part.get_content_type() == f"text/{kind}"), None)

    @property
    def text(self):
        return self.part("plain").get_content().replace("\r\n", "\n")

    @property
    def html(self):
        return self.part("html").get_content()

    def link(self, label):
        return re.search(rf"^{label}: (\S+)$", self.text, re.M)[1]
