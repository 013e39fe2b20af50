"""The checks behind `willow doctor`. Any app may add one."""

import ipaddress
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils.crypto import salted_hmac
from kombu.exceptions import OperationalError

from willow import secrets
from willow.celery import app
from willow.database import disk
from willow.errors import Refusal
from willow.models import Mark
from willow.net import http_client
from willow.registry import Registry
from willow.server import migrate, processes
from willow.server.serve import WORK
from willow.settings import environment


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
        if connection.vendor == "postgresql":  # the pool would wait for half a minute, and then not say why
            with connection.wrap_database_errors:
                connection.Database.connect(**{"connect_timeout": 10, **connection.get_connection_params()}).close()  # type: ignore[attr-defined]
        connection.ensure_connection()
    except DatabaseError as error:
        why = str(error).partition("\n")[0].rstrip(".")
        return Finding("broken", f"It does not answer ({why}).", "Check DATABASE_URL, or WILLOW_DATA_DIR without it.")
    if migrate.is_behind():
        return Finding("ok", f"{connection.display_name}.", "`willow serve` migrates it as it starts.")
    return Finding("ok", connection.display_name)


def _disk() -> Finding:
    try:
        Mark.touch("doctor")
    except DatabaseError as error:
        if not disk.is_cause_of(error):
            raise
        return Finding("broken", disk.REFUSED, "Make room on it.")
    if problem := disk.problem():
        return Finding("broken", problem, "Make room on it.")
    return Finding("ok", "The database takes writes.")


def _secret_key() -> Finding:
    used = migrate.keys_in_use()
    try:
        migrate.require_keys(used)
    except Refusal as refusal:
        return Finding("broken", str(refusal))
    if len(settings.SECRET_KEY) < 32:
        return Finding("broken", "It is short enough to guess.", "Rotate to one from `openssl rand -hex 32`.")
    if used - {secrets.fingerprint(settings.SECRET_KEY)}:
        return Finding("ok", "Some secrets are still under an old key.", "Finish with `willow rotatekey`.")
    if settings.SECRET_KEY_FALLBACKS:
        return Finding("ok", "Nothing stored needs the keys in WILLOW_OLD_SECRET_KEYS.")
    return Finding("ok", "Every secret is under the current key.")


def _processes() -> Finding:
    roles = [role for process in processes.running() for role in process.roles]
    if not roles:
        return Finding("off", "Willow is not running.", "Start it with `willow serve`.")
    if missing := [role for role in ("web", "worker", "scheduler") if role not in roles]:
        return Finding("broken", f"No {' or '.join(missing)} is running.", f"Run `willow serve --role {missing[0]}`.")
    for work in set(WORK) - processes.work_being_done():
        return Finding("broken", f"No worker does `--work {work}`.", f"Run `willow serve --role worker --work {work}`.")
    return Finding("ok", ", ".join(f"{roles.count(role)} {role}" for role in dict.fromkeys(roles)))


def _broker() -> Finding:
    if not settings.REDIS_URL:
        return Finding("ok", "Workers run inside the server.")
    try:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return Finding("broken", "Redis does not answer.", "Check REDIS_URL.")
    return Finding("ok", "Redis")


def proof(challenge: str) -> str:
    """What /healthz answers to a challenge, and only this installation can."""
    return salted_hmac("willow.doctor", challenge, algorithm="sha256").hexdigest()


def _why_unreached() -> str | None:
    challenge = uuid.uuid4().hex
    try:
        answer = http_client.send("GET", f"{settings.BASE_URL}/healthz?challenge={challenge}", timeout=10, trusted=True)
    except http_client.Unanswered as why:
        return f"does not reach this server: {why}"
    if not answer.ok:
        said = answer.json()
        known = isinstance(said, dict) and said.get("detail") in (disk.REFUSED, disk.NEARLY_FULL)
        return f"answers {answer.status}" + (f" ({said['detail'].rstrip('.')})" if known else "")
    if answer.json() != {"status": "ok", "proof": proof(challenge)}:
        return "reaches another server than this one"
    return None


def _address() -> Finding:
    # Without the variable, the server's port is not known here.
    tried = environment.text("WILLOW_BASE_URL") and any("web" in each.roles for each in processes.running())
    if tried and (why := _why_unreached()):
        return Finding("broken", f"{settings.BASE_URL} {why}.", "Check WILLOW_BASE_URL, its DNS record and the proxy.")
    reaches = f"{settings.BASE_URL} reaches this server"
    if not has_public_address():
        return Finding(
            "off",
            f"{reaches}, but not from the internet." if tried else f"{settings.BASE_URL} is not on the internet.",
            "Set WILLOW_BASE_URL to this server's public HTTPS address.",
        )
    if not tried:
        return Finding("off", f"{settings.BASE_URL} was not tried.", "Run this again while Willow is serving.")
    return Finding("ok", f"{reaches}.")


BASICS = (
    Check("Database", _database),
    Check("Disk", _disk),
    Check("Secret key", _secret_key),
    Check("Broker", _broker),
    Check("Processes", _processes),
    Check("Public address", _address),
)
checks.add(*BASICS)
