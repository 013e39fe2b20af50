"""Addresses on this server's own domain. Mail leaves by Django's backend, and comes by SES's queue or a webhook."""

import smtplib
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from email.message import MIMEPart

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMultiAlternatives, mailers

from agents.triggers import Undeliverable
from triggers.email.composing import CALENDAR_REPLY
from triggers.email.models import Mailbox
from triggers.email.transports import ses
from triggers.email.transports.base import Broken, Transport
from willow import mail as outgoing
from willow.database.connection import release_connection
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry

MAILERSEND = "anymail.backends.mailersend.EmailBackend"
SES_BUSY = ("TooManyRequestsException", "LimitExceededException")


class Server(Transport):
    name = "server"

    def why_unready(self) -> str | None:
        if not outgoing.is_on():
            return f"This server sends no mail. {outgoing.HOW_TO_SWITCH_ON}"
        if not settings.EMAIL_AGENT_DOMAIN:
            return "This server has no domain for agents' addresses. The operator must set EMAIL_AGENT_DOMAIN."
        return None

    def fetch(self, mailbox: Mailbox, source: dict[str, str]) -> bytes | None:
        return ses.download(source["bucket"], source["key"]) if "bucket" in source else None

    def send(self, mailbox: Mailbox, mail: EmailMultiAlternatives) -> str | None:
        return send(mail)


def send(mail: EmailMultiAlternatives) -> str | None:
    from anymail.exceptions import AnymailUnsupportedFeature

    release_connection()
    if settings.MAILERS["default"]["BACKEND"] == MAILERSEND:  # most of its plans refuse a mail with any other header
        mail = copy(mail)
        mail.extra_headers = {name: value for name, value in mail.extra_headers.items() if name == "In-Reply-To"}
    with _failures():
        try:
            mail.send()
        except AnymailUnsupportedFeature:
            if not (replies := [part for part in mail.alternatives if part[1] == CALENDAR_REPLY]):
                raise
            # Services that rebuild a mail from fields take a calendar only as an attachment.
            mail.alternatives = []
            mail.attach(_as_attachment(str(replies[0][0])))
            mail.send()
    message_id = getattr(getattr(mail, "anymail_status", None), "message_id", None)
    return message_id if isinstance(message_id, str) else None


def _as_attachment(calendar: str) -> MIMEPart:
    """As a part, whose type and parameters stay apart: Resend compares the type with the file's name."""
    part = MIMEPart()
    params = {"method": "REPLY", "charset": "utf-8"}
    # As text it would lose the CRLF that ends a calendar's lines.
    part.set_content(calendar.encode(), "text", "calendar", params=params, filename="reply.ics")
    return part


def connect() -> None:
    with _failures(), mailers.default:
        pass


@contextmanager
def _failures() -> Iterator[None]:
    """A server's own words are left out, since they can repeat the mail."""
    from anymail.exceptions import AnymailAPIError, AnymailError

    try:
        yield
    except smtplib.SMTPRecipientsRefused as error:
        raise _smtp(min(code for code, _ in error.recipients.values()), Undeliverable) from None
    except smtplib.SMTPDataError as error:
        raise _smtp(error.smtp_code, Undeliverable) from None
    except smtplib.SMTPResponseException as error:
        raise _smtp(error.smtp_code, Broken) from None
    except smtplib.SMTPNotSupportedError:
        raise Broken("The mail server does not offer what EMAIL_SECURITY or EMAIL_HOST_USER asks for.") from None
    except AnymailAPIError as error:
        raise _api(error.status_code, getattr(error.__cause__, "response", None) or error.response) from None
    except ImproperlyConfigured, ImportError:
        raise Broken("The operator must check EMAIL_BACKEND and EMAIL_ANYMAIL.") from None
    except AnymailError:
        raise Undeliverable("The mail service did not take the mail.") from None
    except OSError:
        raise Retry("The mail server did not answer") from None
    except ValueError:  # last, since a bad certificate is one too
        raise Undeliverable("An address or a mail setting is not valid.") from None


def _smtp(code: int, lasting: type[Undeliverable]) -> Exception:
    log_refusal("The mail server", "a mail", code)
    return lasting(f"The mail server refused ({code}).") if code >= 500 else Retry(f"The mail server is busy ({code})")


def _api(status: int | None, response: object) -> Exception:
    if isinstance(response, dict):  # from SES
        status = 429 if response["Error"].get("Code") in SES_BUSY else response["ResponseMetadata"]["HTTPStatusCode"]
    if status:
        log_refusal("The mail service", "a mail", status, getattr(response, "content", response))
    if status is None or status >= 500 or status in (408, 429):
        return Retry("The mail service is busy, or did not answer")
    return (Broken if status in (401, 403) else Undeliverable)(f"The mail service refused ({status}).")
