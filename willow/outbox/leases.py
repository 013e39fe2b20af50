"""A running job holds a lease on its row. A process that dies stops renewing, and the job runs elsewhere."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.db import connection, transaction

from willow.database.connection import execute
from willow.database.writer import writing
from willow.outbox.models import Job

SECONDS = 15
# A condition in SQL, given a job's key and a lease's id.
IS_HELD = "EXISTS (SELECT 1 FROM outbox_job WHERE key = %s AND lease = %s)"


@dataclass(frozen=True)
class Lease:
    key: str
    id: uuid.UUID
    queue: str
    owner: str
    failures: int
    # Jobs that it has claimed as it asked for them, and goes straight on to.
    following: list[Lease] = field(default_factory=list, compare=False)
    # Jobs that it has found to be needless. They are deleted with it.
    cancelled: list[str] = field(default_factory=list, compare=False)


class LeaseLost(Exception):
    """Another worker has taken this job over."""


current: ContextVar[Lease | None] = ContextVar("lease", default=None)
held: set[Lease] = set()
# A job that began now might be cut off halfway, and then repeat what it had sent.
stopping = threading.Event()


def claim(key: str) -> Lease | None:
    with writing():
        connection.ensure_connection()  # in a backlog these two waits could use up a whole lease
        now, lease_id = time.time(), uuid.uuid4()
        if not stopping.is_set() and (
            rows := execute(
                """UPDATE outbox_job SET lease = %s, leased_until = %s, wake_at = %s, again_at = NULL
                   WHERE key = %s AND due_at <= %s AND leased_until <= %s AND wake_at IS NOT NULL
                   RETURNING queue, owner, failures""",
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


def renew() -> None:
    if not (mine := list(held)):
        return
    with writing(), transaction.atomic():
        rows = Job.objects.filter(key__in=[each.key for each in mine], lease__in=[each.id for each in mine])
        # A locked row is being written by its own job, which nobody can take over meanwhile. Waiting could deadlock.
        free = list(rows.select_for_update(skip_locked=True).values_list("key", flat=True))
        Job.objects.filter(key__in=free).update(leased_until=time.time() + SECONDS)


def release_all() -> None:
    """For the only process there is, as it starts: whoever held these is gone."""
    Job.objects.filter(wake_at__isnull=False).update(lease=None, leased_until=0, wake_at=0)


def hand_back() -> int:
    """For a process that is stopping. Returns how many jobs it had not finished."""
    now, mine = time.time(), list(held)
    # Wake-ups that this process took from the broker go with it. One that is sent twice does no harm.
    Job.objects.filter(due_at__lte=now, leased_until__lte=now, wake_at__gt=now).update(wake_at=now)
    unfinished = Job.objects.filter(key__in=[each.key for each in mine], lease__in=[each.id for each in mine])
    return unfinished.update(lease=None, leased_until=0, wake_at=now)
