"""The seam between a member's calendar and the service that keeps it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings

from triggers.own_calendar.entries import Entry
from triggers.own_calendar.models import Calendar
from willow.errors import Refusal
from willow.registry import Registry

MAX_ENTRIES = 1000
TOO_MANY = f"It is over the limit of {MAX_ENTRIES:,} events in two weeks."

type Cursor = dict[str, str]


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

    def check(self) -> str:
        """Tries the operator's client as far as it can without a member, and says how far. Raises Retry."""
        raise NotImplementedError

    def begin(self, login_hint: str) -> tuple[str, dict[str, Any]]:
        """The service's page, and what `finish` needs, with the `state` that must come back."""
        raise NotImplementedError

    def finish(self, flow: dict[str, Any], query: Mapping[str, str]) -> SignedIn:
        raise NotImplementedError


sources: Registry[Source] = Registry("kind of calendar")


def redirect_uri() -> str:
    return f"{settings.BASE_URL}/oauth/calendars"
