"""The checks behind `willow doctor`. Any app may add one."""

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.db import DatabaseError, connection
from kombu.exceptions import OperationalError

from willow.celery import app
from willow.registry import Registry


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "off", "broken"]  # "off" is a service that nobody has set up, which is no fault
    detail: str
    next_step: str = ""


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[], Finding]


checks: Registry[Check] = Registry("check")


def has_public_address() -> bool:
    """Whether WILLOW_BASE_URL is a name that a service on the internet could call."""
    host = urlsplit(settings.BASE_URL).hostname or ""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
    return False


def _database() -> Finding:
    try:
        connection.ensure_connection()
    except DatabaseError:
        return Finding("broken", "The database does not answer.", "Check DATABASE_URL.")
    return Finding("ok", connection.display_name)


def _broker() -> Finding:
    if not settings.REDIS_URL:
        return Finding("ok", "Workers run inside the server.")
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return Finding("broken", "Redis does not answer.", "Check REDIS_URL.")
    return Finding("ok", "Redis")


def _address() -> Finding:
    if has_public_address():
        return Finding("ok", settings.BASE_URL)
    return Finding(
        "off",
        f"{settings.BASE_URL} cannot be reached from the internet.",
        "Set WILLOW_BASE_URL to this server's public HTTPS address.",
    )


BASICS = (Check("Database", _database), Check("Broker", _broker), Check("Public address", _address))
