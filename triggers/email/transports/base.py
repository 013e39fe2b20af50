"""The seam between an agent's mailbox and the service that carries its mail."""

from typing import Any

from django.core.mail import EmailMultiAlternatives

from agents.triggers import Undeliverable
from triggers.calendar.following import Calendar
from triggers.email.models import Incoming, Mailbox
from triggers.email.reading.headers import Mail
from triggers.email.reading.results import Results
from willow.errors import Refusal
from willow.registry import Registry

MAX_PAGES = 100
TIMEOUT_SECONDS = 30


class Broken(Refusal, Undeliverable):
    """Nothing will work until someone mends the settings. Passing failures raise Retry."""


class Transport:
    name: str

    def why_unready(self) -> str | None:
        """What the operator must set first."""
        return None

    def check(self, settings: dict[str, Any]) -> None:
        """Tries a trigger's settings before they are stored. Raises a Refusal."""

    def fetch(self, mailbox: Mailbox, source: dict[str, str]) -> bytes | None:
        """The untouched mail, or enough of it to be over the limit. None if it is gone."""
        raise NotImplementedError

    def results(self, incoming: Incoming, mail: Mail) -> Results:
        """Only what the service that received the mail is known to have said itself."""
        return Results(incoming.dmarc_passed, incoming.spf_domain)

    def send(self, mailbox: Mailbox, mail: EmailMultiAlternatives) -> str | None:
        """Returns the service's own Message-ID, if it says."""
        raise NotImplementedError


class Account(Transport):
    """A mailbox that Willow asks for news, and that has a calendar."""

    def new_mail(self, mailbox: Mailbox) -> tuple[list[str], str]:
        """Ids since `mailbox.cursor`, or failing that since `mailbox.read_since`; and the next cursor."""
        raise NotImplementedError

    def calendar(self, mailbox: Mailbox) -> Calendar:
        raise NotImplementedError


transports: Registry[Transport] = Registry("way")


def transport_of(mailbox: Mailbox) -> Transport:
    return transports[mailbox.trigger.settings["way"]]


def seconds_to_wait(retry_after: str | None) -> float | None:
    try:
        return min(max(float(retry_after or ""), 0), 3600)
    except ValueError:
        return None
