"""The sweep, which wakes whatever is due or was dropped, and the hourly chores. Any number may run at once."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from willow import disk
from willow.database import execute, release_connection
from willow.outbox import jobs
from willow.outbox.models import Job

SWEEP_SECONDS = 0.25
BATCH = 1000

log = logging.getLogger(__name__)

chores: list[Callable[[], None]] = []


@jobs.job("willow.chores")
def do_chores(_: str) -> datetime:
    """Each is a job of its own, so one that fails is retried and shown by itself, and skips no other."""
    for chore in chores:
        do_chore.enqueue(_name(chore))
    # One that was given up would otherwise never be due again.
    Job.objects.filter(key__startswith=f"{do_chore.name}:", wake_at=None).update(wake_at=time.time())
    return timezone.now() + timedelta(hours=1)


@jobs.job("willow.chore")
def do_chore(name: str) -> None:
    for chore in chores:
        if _name(chore) == name:
            chore()


def _name(chore: Callable[[], None]) -> str:
    return f"{chore.__module__}.{chore.__qualname__}"


def sweep() -> None:
    now = time.time()
    due = "wake_at <= %s AND due_at <= %s AND leased_until <= %s"
    # Reading first spares an idle SQLite its write lock.
    for key, queue in execute(f"SELECT key, queue FROM outbox_job WHERE {due} LIMIT {BATCH}", [now] * 3):
        if execute(
            f"UPDATE outbox_job SET wake_at = %s WHERE key = %s AND {due} RETURNING 1",
            [now + jobs.RESEND_SECONDS, key, now, now, now],
        ):
            jobs.wake(key, queue)


def start() -> None:
    def sweep_forever() -> None:
        while True:
            try:
                disk.tend_reserve()
                sweep()
            except Exception:
                log.exception("The sweep failed")
            release_connection()
            time.sleep(SWEEP_SECONDS)

    do_chores.enqueue("all")
    threading.Thread(target=sweep_forever, name="willow-sweep", daemon=True).start()


def drain() -> None:
    """Runs everything that is due on this thread, for a process that has no workers."""
    while True:
        now = time.time()
        due = Job.objects.filter(due_at__lte=now, leased_until__lte=now, wake_at__isnull=False)
        if not (key := due.order_by("due_at").values_list("key", flat=True).first()):
            return
        jobs.run(key)
