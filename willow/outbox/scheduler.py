"""The sweep, which wakes whatever is due or was dropped, and the hourly chores. Any number may run at once."""

import time
from collections.abc import Callable
from datetime import datetime, timedelta

from django.utils import timezone

from willow.database.connection import execute, select
from willow.outbox import jobs
from willow.outbox.models import Job
from willow.outbox.transactions import RESEND_SECONDS, wake

SWEEP_SECONDS = 0.25
BATCH = 1000
LONGEST_SECONDS = 1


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
    """It shares its thread with the renewal of leases, so it stops early rather than wait for a slow broker."""
    now = time.time()
    due = "wake_at <= %s AND due_at <= %s AND leased_until <= %s"
    # Reading first spares an idle SQLite its write lock.
    for (key,) in select(f"SELECT key FROM outbox_job WHERE {due} LIMIT {BATCH}", [now] * 3):
        sent = f"UPDATE outbox_job SET wake_at = %s WHERE key = %s AND {due} RETURNING key, queue, owner"
        if not wake(execute(sent, [now + RESEND_SECONDS, key, now, now, now])) or time.time() > now + LONGEST_SECONDS:
            return


def drain() -> None:
    """Runs everything that is due on this thread, for a process that has no workers."""
    while True:
        now = time.time()
        due = Job.objects.filter(due_at__lte=now, leased_until__lte=now, wake_at__isnull=False)
        if not (key := due.order_by("due_at").values_list("key", flat=True).first()):
            return
        jobs.run(key)
