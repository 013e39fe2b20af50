"""Starts and stops the parts of one process: Celery's workers, the scheduler, and what other apps keep running."""

import fcntl
import gc
import logging
import os
import threading
import time
from collections.abc import Collection
from functools import cache

from celery.worker import state
from django.conf import settings
from django.db import OperationalError, connection
from django.dispatch import Signal

from willow import celery, disk, logs, outage, processes
from willow.database import release_connection
from willow.errors import Refusal
from willow.migrate import migrate
from willow.outbox import jobs, leases, scheduler
from willow.outbox.models import Job

HAND_BACK_SECONDS = 3

log = logging.getLogger(__name__)

# Sent once the database is ready, before any job has run.
preparing = Signal()
# Sent with `roles`, `host` and `port`, once the workers have started.
starting = Signal()


def start(roles: Collection[str], host: str, port: int, work: Collection[str]) -> None:
    logs.catch_stray_errors()
    alone = _is_alone()
    try:
        if alone:
            _lock_data_folder()
        disk.tend_reserve()
        migrate()
    except Refusal as refusal:
        raise SystemExit(str(refusal)) from None
    except OperationalError:
        raise SystemExit("The database cannot be opened. Check DATABASE_URL, or WILLOW_DATA_DIR without it.") from None
    if alone:
        leases.release_all()
        processes.marks().delete()
    preparing.send(None)
    if "web" in roles:
        outage.keep_watch()
    if "worker" in roles:
        leases.keep_renewing()
        for queue in celery.QUEUES:
            if ("chat" if queue == "chat" else "rest") in work:
                celery.start_worker(queue)
    if "scheduler" in roles:
        scheduler.start()
    processes.keep_marking(roles, work if "worker" in roles else ())
    print(f"Willow is at {settings.BASE_URL} ({', '.join(roles)})", flush=True)
    starting.send(None, roles=roles, host=host, port=port)
    release_connection()
    # What start-up loaded stays for good. Left in, every full collection would stop all threads to walk it.
    gc.freeze()
    gc.set_threshold(50_000)


def stop(patience_seconds: float) -> None:
    """Gives running jobs a moment to finish, and hands the rest back so that they run elsewhere at once."""
    leases.stopping.set()
    if settings.REDIS_URL:
        state.should_stop = 0  # type: ignore[assignment]  # Celery's workers take nothing more from the broker
    deadline = time.monotonic() + patience_seconds
    while jobs.working and time.monotonic() < deadline:
        time.sleep(0.05)
    # On a thread, since a database that does not answer must not keep the process alive. Leases lapse anyway.
    handing_back = threading.Thread(target=_hand_back, name="willow-stop", daemon=True)
    handing_back.start()
    handing_back.join(HAND_BACK_SECONDS)
    os._exit(0)  # Python would otherwise wait for every thread of Celery's pools


def _hand_back() -> None:
    processes.sign_off()
    now = time.time()
    # Wake-ups that this process took from the broker go with it. One that is sent twice does no harm.
    Job.objects.filter(due_at__lte=now, leased_until__lte=now, wake_at__gt=now).update(wake_at=now)
    if mine := list(leases.held):
        log.warning("Stopping; %d unfinished jobs are handed back", len(mine))
        unfinished = Job.objects.filter(key__in=[each.key for each in mine], lease__in=[each.id for each in mine])
        unfinished.update(lease=None, leased_until=0, wake_at=now)


def require_stopped() -> None:
    """For a command that changes what a running process would not notice."""
    if _is_alone():
        _lock_data_folder()
        processes.marks().delete()
    elif processes.running():
        raise Refusal("Stop Willow first.")


def _is_alone() -> bool:
    return not settings.REDIS_URL and connection.vendor == "sqlite"


@cache
def _lock_data_folder() -> None:
    """The only server takes every lease as it starts, which would be wrong beside another one."""
    lock = os.open(settings.DATA_DIR / "server.lock", os.O_CREAT | os.O_RDWR, 0o600)
    for _ in range(20):  # a server that was just stopped may take a moment to let go
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.1)
        else:
            return
    raise Refusal(f"Another Willow is serving {settings.DATA_DIR}. Stop it, or set WILLOW_DATA_DIR.")
