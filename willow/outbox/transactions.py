"""The one way to write: a transaction that also stores the jobs that it asked for, and checks its own job's lease."""

import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import batched
from typing import NamedTuple

from django.db import transaction
from kombu.exceptions import OperationalError

from willow.celery import app
from willow.database.connection import execute
from willow.database.writer import writing
from willow.outbox import leases

# How long a wake-up may sit in the broker before the sweep takes it for lost.
RESEND_SECONDS = 10
BATCH = 100
# A job that is backing off keeps its pause. A row with no queue only checks a lease, and changes nothing.
STORE = """
INSERT INTO outbox_job AS job (key, queue, owner, due_at, wake_at, lease, leased_until, failures, error)
VALUES {rows} ON CONFLICT (key) DO UPDATE SET
    queue = coalesce(nullif(excluded.queue, ''), job.queue),
    owner = coalesce(nullif(excluded.owner, ''), job.owner),
    due_at = CASE WHEN job.failures = 0 AND excluded.due_at < job.due_at THEN excluded.due_at ELSE job.due_at END,
    wake_at = CASE WHEN excluded.queue = '' OR job.wake_at < excluded.wake_at
              THEN job.wake_at ELSE excluded.wake_at END,
    again_at = CASE WHEN excluded.queue = '' OR job.again_at < excluded.due_at
               THEN job.again_at ELSE excluded.due_at END
RETURNING key, queue, owner, lease
"""

log = logging.getLogger(__name__)


class Wanted(NamedTuple):
    """A run of a job, at `due` in Unix seconds."""

    key: str
    queue: str
    owner: str
    due: float


_wanted: ContextVar[list[Wanted] | None] = ContextVar("wanted", default=None)


@contextmanager
def atomic(*, savepoint: bool = True, leads_to: str = "") -> Iterator[None]:
    """Django's own, except that a job which has lost its lease writes nothing.

    Jobs' rows are written last and in order, so they are always locked after the rows that the work is about.
    Only a job's last act may name a job that it `leads_to`, which then waits for this thread and can have no other.
    """
    wanted: list[Wanted] = []
    outer = _wanted.get()
    token, due = _wanted.set(wanted), []
    try:
        with writing(), transaction.atomic(savepoint=savepoint):
            yield
            if transaction.get_rollback():
                return
            if outer is None:
                due = _store(wanted, leases.current.get(), leads_to)
    finally:
        _wanted.reset(token)
    if outer is not None:
        outer += wanted
    elif due:
        transaction.on_commit(partial(wake, due))


def ask_for(job: Wanted) -> None:
    if (wanted := _wanted.get()) is not None:
        wanted.append(job)
    elif due := _store([job], None):
        transaction.on_commit(partial(wake, due))


def _store(wanted: list[Wanted], lease: leases.Lease | None, leads_to: str = "") -> list[tuple[str, str, str]]:
    """Returns the jobs that are due now, each with its queue and its owner."""
    jobs = {lease.key: Wanted(lease.key, "", "", math.inf)} if lease else {}
    for job in wanted:
        jobs[job.key] = job._replace(due=min(job.due, jobs.get(job.key, job).due))
    now, due, ordered = time.time(), [], sorted(jobs.values())
    for batch in batched(ordered, BATCH, strict=False):
        values = [value for job in batch for value in _row(job, lease, leads_to, now)]
        sql = STORE.format(rows=", ".join(["(%s, %s, %s, %s, %s, %s, %s, 0, '')"] * len(batch)))
        for key, queue, owner, holder in execute(sql, values):
            mine = lease and str(holder).replace("-", "") == lease.id.hex
            if lease and key == lease.key:
                if not mine:
                    raise leases.LeaseLost
            elif lease and mine:
                transaction.on_commit(partial(lease.following.append, leases.Lease(key, lease.id, queue, owner, 0)))
            elif jobs[key].due <= now:
                due.append((key, queue, owner))
    return due


def _row(job: Wanted, lease: leases.Lease | None, leads_to: str, now: float) -> tuple[object, ...]:
    """A new job that the asking one leads to is stored as claimed, which spares a message to Celery."""
    wake_at = job.due if job.due > now else now + RESEND_SECONDS
    if lease and (job.key.partition(":")[0], job.queue) == (leads_to, lease.queue) and job.due <= now:
        return *job, wake_at, lease.id, now + leases.SECONDS
    return *job, wake_at, None, 0


def wake(jobs: Iterable[tuple[str, str, str]]) -> bool:
    """False if the broker is unreachable."""
    for key, queue, owner in jobs:
        name, _, argument = key.partition(":")
        try:
            app.tasks[name].apply_async((argument, owner), queue=queue)
        except OperationalError:
            log.warning("The broker is unreachable; the sweep will send %s", key)
            return False
    return True
