"""A running job holds a lease on its row. A process that dies stops renewing, and the job runs elsewhere."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.db import DatabaseError, transaction

from willow.database import database, execute, release_connection
from willow.outbox.models import Job

SECONDS = 15

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lease:
    key: str
    id: uuid.UUID
    queue: str
    failures: int


class LeaseLost(Exception):
    """Another worker has taken this job over."""


current: ContextVar[Lease | None] = ContextVar("lease", default=None)
held: set[Lease] = set()
# A job that began now might be cut off halfway, and then repeat what it had sent.
stopping = threading.Event()


def claim(key: str) -> Lease | None:
    database().ensure_connection()  # first, since in a backlog the wait for one could use up the whole lease
    now, lease_id = time.time(), uuid.uuid4()
    if not stopping.is_set() and (
        rows := execute(
            "UPDATE outbox_job SET lease = %s, leased_until = %s, wake_at = %s, again_at = NULL"
            " WHERE key = %s AND due_at <= %s AND leased_until <= %s AND wake_at IS NOT NULL RETURNING queue, failures",
            [lease_id, now + SECONDS, now, key, now, now],
        )
    ):
        return Lease(key, lease_id, *rows[0])
    # The wake-up is spent. If the job is still owed, as when this machine's clock is behind, the next sweep sends it.
    execute("UPDATE outbox_job SET wake_at = due_at WHERE key = %s AND lease IS NULL AND wake_at > due_at", [key])
    return None


@contextmanager
def holding(lease: Lease) -> Iterator[None]:
    token = current.set(lease)
    held.add(lease)
    try:
        yield
    finally:
        held.discard(lease)
        current.reset(token)


@contextmanager
def atomic(*, savepoint: bool = True) -> Iterator[None]:
    """`transaction.atomic`, except that a job which has lost its lease writes nothing."""
    lease = None if database().in_atomic_block else current.get()
    with transaction.atomic(savepoint=savepoint):
        yield
        # Checked last, so that a job's row is always locked after the rows it works on.
        if lease and not execute(
            "UPDATE outbox_job SET leased_until = %s WHERE key = %s AND lease = %s RETURNING 1",
            [time.time() + SECONDS, lease.key, lease.id],
        ):
            raise LeaseLost


def keep_renewing() -> None:
    def renew() -> None:
        while True:
            time.sleep(SECONDS / 4)
            mine = list(held)
            try:
                with transaction.atomic():
                    rows = Job.objects.filter(key__in=[each.key for each in mine], lease__in=[each.id for each in mine])
                    # A locked row is being renewed by its own job; waiting for it could deadlock.
                    free = list(rows.select_for_update(skip_locked=True).values_list("key", flat=True))
                    Job.objects.filter(key__in=free).update(leased_until=time.time() + SECONDS)
            except DatabaseError:
                log.exception("Could not renew leases")
            release_connection()

    threading.Thread(target=renew, name="willow-leases", daemon=True).start()


def release_all() -> None:
    """For the only process there is, as it starts: whoever held these is gone."""
    Job.objects.filter(wake_at__isnull=False).update(lease=None, leased_until=0, wake_at=0)
