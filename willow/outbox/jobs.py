"""Jobs: `enqueue` writes a row with the caller's change and wakes Celery on commit; the task claims it and works.

A job takes one id, looks at the rows to see what is owed, and returns when it next wants to run, or None.
It may run twice after a crash, so each of its steps must be safe to repeat.
"""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any, Self

from celery import shared_task, signals
from django.db import transaction

from willow.database.connection import execute, release_connection, renew_pool_after
from willow.outbox import leases
from willow.outbox.shares import Shares
from willow.outbox.transactions import Wanted, ask_for, wake

MAX_PAUSE_SECONDS = 600
# About three days of trying, at the longest pause.
MAX_FAILURES = 450

log = logging.getLogger(__name__)

# By queue. Queues that one worker serves have its threads in common.
_shares: dict[str, Shares] = {}
# The threads that a stop waits for. Unlike `leases.held`, it has those that are just claiming a job.
working: set[int] = set()

type Work = Callable[[str], datetime | None]


class Retry(Exception):
    """Try again later: after `seconds` if given, else after a pause that grows. The message is kept and logged."""

    def __init__(self, why: str, seconds: float | None = None) -> None:
        super().__init__(why)
        self.seconds = seconds


class job:
    """Declares a job as a Celery task, and decorates its work. Stored rows carry `name`: changing it needs a migration.

    The two can be apart, so that a lower floor can ask for work that a higher one does.
    """

    work: Work

    def __init__(self, name: str, *, queue: str = "default", max_pause: int = MAX_PAUSE_SECONDS) -> None:
        self.name, self.queue, self.max_pause = name, queue, max_pause
        declared[name] = self
        shared_task(name=name, bind=True)(_task)

    def __call__(self, work: Work) -> Self:
        self.work = work
        return self

    def enqueue(self, argument: object, *, at: datetime | None = None, queue: str = "", owner: object = "") -> None:
        """Asks for a run, now unless `at` is given. A job moves to the queue that was last named for it.

        `owner` is the organization whose share of a worker it takes: unless given, that of the job that is asking.
        """
        asking = leases.current.get()
        whose = str(owner) or (asking.owner if asking else "")
        ask_for(Wanted(f"{self.name}:{argument}", queue or self.queue, whose, at.timestamp() if at else time.time()))

    def cancel(self, argument: object) -> None:
        """Spares a run that would find nothing to do."""
        if asking := leases.current.get():
            transaction.on_commit(partial(asking.cancelled.append, f"{self.name}:{argument}"))
        else:
            execute("DELETE FROM outbox_job WHERE key = %s AND lease IS NULL", [f"{self.name}:{argument}"])


declared: dict[str, job] = {}


@signals.worker_init.connect
def _share_out(sender: Any, **_: object) -> None:
    _shares.update(dict.fromkeys(sender.app.amqp.queues.consume_from, Shares(sender.concurrency)))


def _task(task: Any, argument: str, owner: str) -> None:
    # For each kind of job apart, so that an organization's dead receiver does not keep its own bots from leaving.
    shares, share = _shares[task.request.delivery_info["routing_key"]], (owner, task.name)
    key: str | None = f"{task.name}:{argument}"
    if not shares.take(share, f"{task.name}:{argument}"):
        return
    while key:
        try:
            run(key)
        except Exception as error:  # the database is away; the sweep will send it again
            log.error("%s could not be run", key, exc_info=error)
            renew_pool_after(error)
        key = shares.pass_on(share)


def run(key: str) -> None:
    working.add(threading.get_ident())
    try:
        while lease := leases.claim(key):
            again = _run_once(lease)
            if again and lease.following:  # it need not wait for those
                wake([(key, lease.queue, lease.owner)])
            for following in lease.following:
                if _run_once(following):
                    wake([(following.key, following.queue, following.owner)])
            if not again or lease.following:
                return
    finally:
        working.discard(threading.get_ident())
        release_connection()


def _run_once(lease: leases.Lease) -> bool:
    """Says whether another run is due already in the same queue."""
    name, _, argument = lease.key.partition(":")
    with leases.holding(lease):
        try:
            next_run = declared[name].work(argument)
        except leases.LeaseLost:
            return False
        except Exception as error:
            _back_off(lease, error, declared[name].max_pause if name in declared else MAX_PAUSE_SECONDS)
            return False
        return _finish(lease, next_run)


def _finish(lease: leases.Lease, next_run: datetime | None) -> bool:
    mine = [lease.key, lease.id]
    if over := [lease.key] * (next_run is None) + lease.cancelled:
        deleting = f"""DELETE FROM outbox_job WHERE key IN ({", ".join(["%s"] * len(over))})
                       AND CASE WHEN key = %s THEN lease = %s AND again_at IS NULL ELSE lease IS NULL END
                       RETURNING key"""
        if (lease.key,) in execute(deleting, [*over, *mine]):
            return False
    due = next_run.timestamp() if next_run else math.inf
    rows = execute(
        """UPDATE outbox_job SET lease = NULL, leased_until = 0, failures = 0, error = '',
           due_at = CASE WHEN again_at < %s THEN again_at ELSE %s END,
           wake_at = CASE WHEN again_at < %s THEN again_at ELSE %s END
           WHERE key = %s AND lease = %s RETURNING due_at, queue""",
        [due, due, due, due, *mine],
    )
    if not rows or rows[0][0] > time.time():
        return False
    if (queue := str(rows[0][1])) != lease.queue:
        wake([(lease.key, queue, lease.owner)])
    return queue == lease.queue


def _back_off(lease: leases.Lease, error: Exception, max_pause: int) -> None:
    pause = min(2.0 ** min(lease.failures, 20), max_pause)
    if isinstance(error, Retry):
        why, pause = str(error), pause if error.seconds is None else error.seconds
        log.warning("%s will be retried: %s", lease.key, why)
    else:
        why = type(error).__name__
        log.error("%s failed", lease.key, exc_info=error)
    release_connection()
    renew_pool_after(error)
    due = time.time() + pause + random.uniform(0, min(pause / 4, 5))
    given_up = (lease.failures + 1) * max_pause >= MAX_FAILURES * MAX_PAUSE_SECONDS
    execute(
        "UPDATE outbox_job SET lease = NULL, leased_until = 0, failures = failures + 1, error = %s,"
        " due_at = %s, wake_at = %s WHERE key = %s AND lease = %s",
        [why, due, None if given_up else due, lease.key, lease.id],
    )
