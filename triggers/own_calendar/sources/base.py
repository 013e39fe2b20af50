"""The seam between a member's calendar and the service that keeps it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings

from triggers.email.transports.base import seconds_to_wait
from triggers.own_calendar.entries import Entry
from triggers.own_calendar.models import Calendar
from willow.errors import Refusal
from willow.net import http_client
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry
from willow.registry import Registry

MAX_ENTRIES = 1000
MAX_BYTES = 10 * http_client.MEGABYTE
TOO_MANY = f"It is over the limit of {MAX_ENTRIES:,} events in two weeks."

Cursor = dict[str, str]


class Lapsed(Refusal):
    """The calendar cannot be read until somebody mends it. Passing failures raise Retry."""


class Listing(NamedTuple):
    entries: list[Entry]
    cursor: Cursor


class SignedIn(NamedTuple):
    account: str
    name: str
    grant: dict[str, Any]


class Source:
    name: str
    label: str

    def read(self, calendar: Calendar, start: datetime, end: datetime, cursor: Cursor) -> Listing | None:
        """All that touches this time and is not cancelled, never only some. None if nothing changed since `cursor`."""
        raise NotImplementedError

    def revoke(self, calendar: Calendar) -> None:
        """Hands the grant back, if the service has a way and answers."""


class Account(Source):
    """One that a member connects by OAuth's code flow."""

    def is_set_up(self) -> bool:
        raise NotImplementedError

    def begin(self, login_hint: str) -> tuple[str, dict[str, Any]]:
        """The service's page, and what `finish` needs, with the `state` that must come back."""
        raise NotImplementedError

    def finish(self, flow: dict[str, Any], query: Mapping[str, str]) -> SignedIn:
        raise NotImplementedError


sources: Registry[Source] = Registry("kind of calendar")


def redirect_uri() -> str:
    return f"{settings.BASE_URL}/oauth/calendars"


def call(
    label: str, method: str, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> http_client.Answer:
    """To Google or Microsoft, over connections that all calendars share. Raises Retry for what will pass."""
    try:
        answer = http_client.send(
            method, url, trusted=True, follow=False, body=body, headers=headers, max_bytes=MAX_BYTES
        )
    except http_client.Unanswered:
        raise Retry(f"{label} did not answer") from None
    if 400 <= answer.status < 500:
        log_refusal(label, f"{method} for a member's calendar", answer.status, answer.body)
    require_unhurried(label, answer)
    return answer


def require_unhurried(label: str, answer: http_client.Answer) -> None:
    is_throttled = answer.status in (408, 429) or (answer.status == 403 and b"limitexceeded" in answer.body.lower())
    if is_throttled or answer.status >= 500:
        raise Retry(f"{label} is busy ({answer.status})", seconds_to_wait(answer.headers.get("Retry-After")))
