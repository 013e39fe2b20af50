"""A Google Workspace account."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import orjson
from django.core.mail import EmailMultiAlternatives

from agents.triggers import Undeliverable
from triggers.calendar.google import GoogleCalendar
from triggers.email.composing import as_bytes
from triggers.email.models import Incoming, Mailbox
from triggers.email.reading.headers import Mail
from triggers.email.reading.results import Results, passed_for
from triggers.email.transports.base import MAX_PAGES, TIMEOUT_SECONDS, Account, Broken, seconds_to_wait
from triggers.email.transports.clients import google_collection, google_oauth
from willow.database.connection import release_connection
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry
from willow.validation import Invalid

GMAIL = "mx.google.com;"
SCOPES = [
    f"https://www.googleapis.com/auth/{name}" for name in ("gmail.readonly", "gmail.send", "calendar.events.readonly")
]


class Google(Account):
    name = "google"

    def check(self, settings: dict[str, Any]) -> None:
        try:
            profile = _execute(settings, _gmail().getProfile(userId="me")) or {}
        except Retry as why:
            raise Broken(f"{why}. Try again.") from None
        if profile.get("emailAddress", "").lower() != settings["address"]:
            raise Invalid({"address": "must be the primary address of the account that this key opens"})

    def new_mail(self, mailbox: Mailbox) -> tuple[list[str], str]:
        settings = mailbox.trigger.settings
        if mailbox.cursor:
            wanted = {"startHistoryId": mailbox.cursor, "historyTypes": "messageAdded", "labelId": "INBOX"}
            if pages := list(_pages(settings, _gmail("history"), wanted)):  # none once the cursor has expired
                records = (record for page in pages for record in page.get("history", []))
                added = [each["message"]["id"] for record in records for each in record.get("messagesAdded", [])]
                return added, pages[-1]["historyId"]
        # Taken before the listing, so that a mail which comes meanwhile is in one or the other.
        profile = _execute(settings, _gmail().getProfile(userId="me")) or {}
        wanted = {"labelIds": "INBOX", "q": f"after:{int(mailbox.read_since.timestamp()) - 1}"}
        listed = [
            each["id"] for page in _pages(settings, _gmail("messages"), wanted) for each in page.get("messages", [])
        ]
        return listed[::-1], profile.get("historyId", "")

    def fetch(self, mailbox: Mailbox, source: dict[str, str]) -> bytes | None:
        request = _gmail("messages").get(userId="me", id=source.get("id", "none"), format="raw")
        found = _execute(mailbox.trigger.settings, request)
        return base64.urlsafe_b64decode(found["raw"] + "==") if found else None

    def results(self, incoming: Incoming, mail: Mail) -> Results:
        """Gmail puts its own header on top of each mail from outside. The signature is still checked here."""
        header = mail.header("authentication-results")
        return Results(spf_domain=passed_for(header, "spf", "smtp.mailfrom") if header.startswith(GMAIL) else "")

    def send(self, mailbox: Mailbox, mail: EmailMultiAlternatives) -> str | None:
        settings, messages = mailbox.trigger.settings, _gmail("messages")
        raw = base64.urlsafe_b64encode(as_bytes(mail)).decode()
        if not (sent := _execute(settings, messages.send(userId="me", body={"raw": raw}))):
            raise Undeliverable("Gmail did not take the mail.")
        # Gmail replaces the Message-ID. The mail has gone, so a failure to learn the new one must not send it again.
        with suppress(Retry, Broken, LookupError):
            request = messages.get(userId="me", id=sent["id"], format="metadata", metadataHeaders="Message-ID")
            return str((_execute(settings, request) or {})["payload"]["headers"][0]["value"])
        return None

    def calendar(self, mailbox: Mailbox) -> GoogleCalendar:
        events = google_collection("calendar", "v3", "events")
        return GoogleCalendar(events, partial(_execute, mailbox.trigger.settings))


def _pages(settings: dict[str, Any], collection: Any, wanted: dict[str, str]) -> Iterator[dict[str, Any]]:
    request = collection.list(userId="me", maxResults=500, **wanted)
    for number in range(MAX_PAGES):
        if (page := _execute(settings, request)) is None and not number:
            return
        if page is None:
            break
        yield page
        if not (request := collection.list_next(request, page)):
            return
    raise Retry("Gmail's list could not be read to its end")


def _execute(settings: dict[str, Any], request: Any) -> dict[str, Any] | None:
    """None for what Google no longer has."""
    import httplib2
    from google.auth.exceptions import RefreshError, TransportError
    from google_auth_httplib2 import AuthorizedHttp
    from googleapiclient.errors import HttpError

    credentials = _credentials(settings["google_key"], settings["address"], google_oauth("token"))
    http = AuthorizedHttp(credentials, httplib2.Http(timeout=TIMEOUT_SECONDS))  # one cannot be shared by threads
    release_connection()
    try:
        return dict(request.execute(http=http))
    except HttpError as error:
        status = error.status_code
        if status in (404, 410):
            return None
        log_refusal("Google", request.methodId, status, error.content)
        if status >= 500 or status == 429 or (status == 403 and b"limitexceeded" in error.content.lower()):
            raise Retry(f"Google is busy ({status})", seconds_to_wait(error.resp.get("retry-after"))) from None
        raise Broken(
            f"Google refused ({status}). Check that its Gmail and Calendar APIs are on for this key."
        ) from None
    except RefreshError as error:
        log_refusal("Google", "a sign-in", "an error", error.args[-1])
        if error.retryable:
            raise Retry("Google's sign-in is busy") from None
        raise Broken(
            "Google did not accept the key for this address. Check the key, and the scopes it may use."
        ) from None
    except TransportError, httplib2.HttpLib2Error, OSError:
        raise Retry("Google did not answer") from None
    finally:
        http.close()


@lru_cache(maxsize=256)
def _credentials(key: str, address: str, token_uri: str) -> Any:
    """Only the secret is taken from the key. Its addresses are a user's input, and would be called."""
    from google.oauth2 import credentials, service_account

    try:
        given = orjson.loads(key)
        if given["type"] == "authorized_user":
            secrets = {name: given[name] for name in ("refresh_token", "client_id", "client_secret")}
            return credentials.Credentials(None, token_uri=token_uri, **secrets)  # type: ignore[no-untyped-call]
        info = {"token_uri": token_uri, **{name: given[name] for name in ("client_email", "private_key")}}
        return service_account.Credentials.from_service_account_info(info, scopes=SCOPES, subject=address)  # type: ignore[no-untyped-call]
    except ValueError, LookupError, TypeError, AttributeError:
        raise Invalid({"google_key": "must be the whole JSON key file of a service account or a user"}) from None


def _gmail(*path: str) -> Any:
    return google_collection("gmail", "v1", "users", *path)
