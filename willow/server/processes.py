"""Each serving process leaves a mark while it is well, for health checks, metrics and key rotation."""

import logging
import threading
import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from willow import secrets
from willow.models import Mark
from willow.server import health, timers

BEAT_SECONDS = 10

log = logging.getLogger(__name__)
_id = uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class Process:
    roles: list[str]
    key: str  # the fingerprint of the secret key that it writes with


def marks() -> QuerySet[Mark]:
    return Mark.objects.filter(name__startswith="process:")


def _fresh(prefix: str) -> list[list[str]]:
    since = timezone.now() - timedelta(seconds=health.STALE_SECONDS)
    names = Mark.objects.filter(name__startswith=prefix, at__gt=since).values_list("name", flat=True)
    return [name.split(":") for name in names]


def running() -> list[Process]:
    return [Process(roles.split(","), key) for _, _, roles, key in _fresh("process:")]


def work_being_done() -> set[str]:
    return {work for _, work in _fresh("work:")}


def marker(roles: Collection[str], work: Collection[str], workers: Collection[threading.Thread]) -> Callable[[], None]:
    """Leaves this process's mark, and returns what renews it for as long as all of its workers run."""
    name = f"process:{_id}:{','.join(roles)}:{secrets.fingerprint(settings.SECRET_KEY)}"

    def mark() -> None:
        if dead := [thread.name for thread in workers if not thread.is_alive()]:
            log.error("This process needs a restart: %s stopped", ", ".join(dead))
            return
        for each in (*(f"work:{each}" for each in work), name):
            Mark.touch(each)
        for role in roles:
            health.touch(role)

    timers.run(mark)
    return mark


def sign_off() -> None:
    Mark.objects.filter(name__startswith=f"process:{_id}:").delete()


def forget_dead() -> None:
    marks().filter(at__lt=timezone.now() - timedelta(hours=1)).delete()
