"""Each serving process leaves a mark while it is well, for health checks, metrics and key rotation."""

import logging
import threading
import time
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from willow import celery, disk, health, secrets
from willow.database import release_connection
from willow.models import Mark

BEAT_SECONDS = 10
# The threads without which a role does nothing.
VITAL_THREADS = {f"willow-{name}" for name in (*celery.QUEUES, "leases", "sweep")}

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


def keep_marking(roles: Collection[str], work: Collection[str]) -> None:
    name = f"process:{_id}:{','.join(roles)}:{secrets.fingerprint(settings.SECRET_KEY)}"
    vital = [thread for thread in threading.enumerate() if thread.name in VITAL_THREADS]

    def mark() -> None:
        try:
            for each in (*(f"work:{each}" for each in work), name):
                Mark.touch(each)
            for role in roles:
                health.touch(role)
        except Exception as error:
            if disk.is_cause_of(error):
                disk.refusal()
            log.exception("Could not record that this process is well")
        release_connection()

    def mark_while_well() -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            if dead := [thread.name for thread in vital if not thread.is_alive()]:
                log.error("This process needs a restart: %s stopped", ", ".join(dead))
            else:
                mark()

    mark()
    threading.Thread(target=mark_while_well, name="willow-process", daemon=True).start()


def sign_off() -> None:
    Mark.objects.filter(name__startswith=f"process:{_id}:").delete()


def forget_dead() -> None:
    marks().filter(at__lt=timezone.now() - timedelta(hours=1)).delete()
