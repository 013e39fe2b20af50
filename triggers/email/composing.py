"""Lays out a mail, as text and as HTML."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from email.policy import SMTP
from email.utils import parseaddr
from typing import Any

from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils.crypto import salted_hmac

from meetings.summary.notes import Notes
from willow.mail import for_header

CALENDAR_REPLY = "text/calendar; method=REPLY"


@dataclass
class Draft:
    # The same draft always gets the same Message-ID, by which receivers drop a repeat.
    identity: str
    to: str
    subject: str
    text: str
    signature: str
    heading: str = ""
    byline: str = ""
    notes: dict[str, Any] = field(default_factory=dict)
    links: Sequence[tuple[str, str]] = ()
    headers: dict[str, str] = field(default_factory=dict)
    reply_to: str = ""
    calendar: str = ""


def compose(draft: Draft, sender: str) -> EmailMultiAlternatives:
    name = salted_hmac("email.message-id", draft.identity, algorithm="sha256").hexdigest()[:32]
    headers = {
        "Message-ID": f"<{name}@{parseaddr(sender)[1].partition('@')[2]}>",
        "Auto-Submitted": "auto-replied" if "In-Reply-To" in draft.headers and not draft.calendar else "auto-generated",
        "X-Auto-Response-Suppress": "All",
        **draft.headers,
    }
    notes = Notes.model_validate(draft.notes) if draft.notes else None
    links = "\n".join(f"{label}: {url}" for label, url in draft.links)
    title = "\n".join(filter(None, [draft.heading, draft.byline]))
    text = "\n\n".join(
        filter(None, [title, notes.as_text() if notes else draft.text, links, f"-- \n{draft.signature}"])
    )
    reply_to = [draft.reply_to] if draft.reply_to else None
    mail = EmailMultiAlternatives(
        for_header(draft.subject), text, sender, [draft.to], headers=headers, reply_to=reply_to
    )
    if draft.calendar:
        mail.attach_alternative(draft.calendar, CALENDAR_REPLY)
    else:
        mail.attach_alternative(render_to_string("email/mail.html", {"draft": draft, "notes": notes}), "text/html")
    return mail


def as_bytes(mail: EmailMultiAlternatives) -> bytes:
    return mail.message(policy=SMTP).as_bytes()
