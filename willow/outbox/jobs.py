"""Jobs: `enqueue` writes a row with the caller's change and wakes Celery on commit; the task claims it and works.

A job takes one id, looks at the rows to see what is owed, and returns when it next wants to run, or None.
It may run twice after a crash, so each of its steps must be safe to repeat.
"""

import logging
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from willow.backends.lanes import Lane
from willow.celery import LANES, QUEUES, app, send
from willow.database import database, execute, release_connection
from willow.outbox import leases
from willow.outbox.shares import Crowded, Shares

# How long a wake-up may sit in the broker before the sweep takes it for lost.
RESEND_SECONDS = 10
MAX_PAUSE_SECONDS = 600
# About three days of trying, at the longest pause.
MAX_FAILURES = 450
# In case this process, which would wake a job that it turned away, dies first.
CROWDED_PAUSE = timedelta(seconds=20)
BACKLOG = 50

log = logging.getLogger(__name__)

_lanes = {name: Lane(places) for name, places in LANES.items()}
_shares = {name: Shares(queue.threads) for name, queue in QUEUES.items()}

# The threads that a stop waits for. Unlike `leases.held`, it has those that are just claiming a job.
working: set[int] = set()

Work = Callable[[str], datetime | None]


class Retry(Exception):
    """Try again later: after `seconds` if given, else after a pause that grows. The message is kept and logged."""

    def __init__(self, why: str, seconds: float | None = None) -> None:
        super().__init__(why)
        self.seconds = seconds


class Task:
    def __init__(self, name: str, work: Work, queue: str, max_pause: int) -> None:
        self.name, self.work, self.queue, self.max_pause = name, work, queue, max_pause
        app.task(name=name, shared=False, typing=False)(run)

    def enqueue(self, argument: object, *, at: datetime | None = None, queue: str = "", owner: object = "") -> None:
        """Asks for a run, now unless `at` is given. A job that is backing off keeps its pause.

        A job moves to the queue that was last named for it.
        In a backlog, the jobs of different owners, which are organizations, take turns.
        """
        key, queue, now = f"{self.name}:{argument}", queue or self.queue, time.time()
        due = at.timestamp() if at else now
        execute(
            """INSERT INTO outbox_job AS job (key, queue, due_at, wake_at, again_at, leased_until, failures, error)
               VALUES (%s, %s, %s, %s, %s, 0, 0, '') ON CONFLICT (key) DO UPDATE SET queue = excluded.queue,
               due_at = CASE WHEN job.failures = 0 AND excluded.due_at < job.due_at
                        THEN excluded.due_at ELSE job.due_at END,
               wake_at = CASE WHEN job.wake_at < excluded.wake_at THEN job.wake_at ELSE excluded.wake_at END,
               again_at = CASE WHEN job.again_at < excluded.again_at THEN job.again_at ELSE excluded.again_at END""",
            [key, queue, due, due if due > now else now + RESEND_SECONDS, due],
        )
        if due <= now:
            transaction.on_commit(partial(wake, key, queue, str(owner)))

    def cancel(self, argument: object) -> None:
        """Spares a run that would find nothing to do."""
        execute("DELETE FROM outbox_job WHERE key = %s AND lease IS NULL", [f"{self.name}:{argument}"])


tasks: dict[str, Task] = {}


def job(name: str, *, queue: str = "default", max_pause: int = MAX_PAUSE_SECONDS) -> Callable[[Work], Task]:
    """Declares a job. Stored rows carry `name`, so changing it needs a migration."""

    def declare(work: Work) -> Task:
        tasks[name] = Task(name, work, queue, max_pause)
        return tasks[name]

    return declare


def wake(key: str, queue: str, owner: str = "") -> None:
    """A job that wakes the next step in its own queue usually ends at once, so its thread goes on to that step."""
    connection = database()
    if connection.queue == queue and not connection.before_waiting:
        connection.before_waiting = partial(_send, key, queue, owner)
    else:
        _send(key, queue, owner)


def _send(key: str, queue: str, owner: str) -> None:
    try:
        send(key.partition(":")[0], (key, queue, owner), queue)
    except OperationalError:
        log.warning("The broker is unreachable; the sweep will send %s", key)


@contextmanager
def fair_share(organization_id: object) -> Iterator[None]:
    """Around a job's slow call on an organization's behalf. Enter it before changing anything: it may end the run."""
    if not (lease := leases.current.get()):
        yield
        return
    name, _, argument = lease.key.partition(":")
    again = partial(tasks[name].enqueue, argument, queue=lease.queue, owner=organization_id)
    with _shares[lease.queue].take(organization_id, lease.key, again):
        yield


def is_behind() -> bool:
    """Whether many jobs are waiting for the processor behind this one. A courtesy should then wait too."""
    lane = database().lane
    return lane is not None and lane.waiting >= BACKLOG


def run(key: str, queue: str = "default", owner: str = "") -> None:
    connection = database()
    connection.began = time.monotonic()
    working.add(threading.get_ident())
    try:
        while True:
            connection.step_aside()
            connection.queue, connection.lane, connection.owner = queue, _lanes[QUEUES[queue].lane], owner
            _work(key)
            if not (next_step := connection.before_waiting):
                return
            connection.before_waiting, (key, queue, owner) = None, next_step.args
    finally:
        working.discard(threading.get_ident())
        connection.step_aside()
        connection.queue, connection.lane = "", None


def _work(key: str) -> None:
    name, _, argument = key.partition(":")
    while lease := leases.claim(key):
        with leases.holding(lease):
            try:
                next_run = tasks[name].work(argument)
            except Crowded:
                next_run = timezone.now() + CROWDED_PAUSE
            except leases.LeaseLost:
                return
            except Exception as error:
                _back_off(lease, error, tasks[name].max_pause)
                return
            if not _finish(lease, next_run):
                return
        release_connection()  # others in the lane, and a wake-up that was held back, go first


def _finish(lease: leases.Lease, next_run: datetime | None) -> bool:
    """Ends a run, and says whether another is due already in the same queue."""
    mine = [lease.key, lease.id]
    if next_run is None and execute(
        "DELETE FROM outbox_job WHERE key = %s AND lease = %s AND again_at IS NULL RETURNING 1", mine
    ):
        return False
    due = next_run.timestamp() if next_run else float("inf")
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
        wake(lease.key, queue, database().owner)
    return queue == lease.queue


def _back_off(lease: leases.Lease, error: Exception, max_pause: int) -> None:
    pause = min(2.0 ** min(lease.failures, 20), max_pause)
    if isinstance(error, Retry):
        why, pause = str(error), pause if error.seconds is None else error.seconds
        log.warning("%s will be retried: %s", lease.key, why)
    else:
        why = type(error).__name__
        log.error("%s failed", lease.key, exc_info=error)
    release_connection()  # it may be the connection that broke
    due = time.time() + pause + random.uniform(0, min(pause / 4, 5))
    given_up = (lease.failures + 1) * max_pause >= MAX_FAILURES * MAX_PAUSE_SECONDS
    execute(
        "UPDATE outbox_job SET lease = NULL, leased_until = 0, failures = failures + 1, error = %s,"
        " due_at = %s, wake_at = %s WHERE key = %s AND lease = %s",
        [why, due, None if given_up else due, lease.key, lease.id],
    )
