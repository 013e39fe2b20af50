"""Starts and stops the parts of one process: Celery's workers, the scheduler, and what other apps keep running."""

import fcntl
import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from functools import cache

from django.conf import settings
from django.db import OperationalError, connection
from django.dispatch import Signal

from willow import celery, logs
from willow.database import disk
from willow.database.connection import release_connection
from willow.errors import Refusal
from willow.outbox import jobs, leases, scheduler
from willow.server import outage, processes, timers
from willow.server.migrate import migrate

HAND_BACK_SECONDS = 3

log = logging.getLogger(__name__)

# Sent once the database is ready, before any job has run.
preparing = Signal()
# Sent with `roles`, `host` and `port`, once the workers have started.
starting = Signal()


def prepare() -> None:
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


def start(roles: Collection[str], host: str, port: int, work: Collection[str]) -> None:
    prepare()
    every: dict[Callable[[], object], float] = {}
    work = work if "worker" in roles else ()
    if "web" in roles:
        every[outage.watcher()] = outage.BEAT.total_seconds()
    if work:
        every[leases.renew] = leases.SECONDS / 4
    workers = [celery.start_worker(queue) for queue in celery.QUEUES if celery.work_of(queue) in work]
    if "scheduler" in roles:
        scheduler.do_chores.enqueue("all")
        every |= dict.fromkeys([scheduler.sweep, disk.tend_reserve], scheduler.SWEEP_SECONDS)
    every[processes.marker(roles, work, workers)] = processes.BEAT_SECONDS
    timers.start(every)
    print(f"Willow is at {settings.BASE_URL} ({', '.join(roles)})", flush=True)
    starting.send(None, roles=roles, host=host, port=port)
    release_connection()
    # What start-up loaded stays for good. Left in, every full collection would stop all threads to walk it.
    gc.freeze()


def stop(patience_seconds: float) -> None:
    """Gives running jobs a moment to finish, and hands the rest back so that they run elsewhere at once."""
    leases.stopping.set()
    if settings.REDIS_URL:
        # On a thread, since a broker that does not answer must not hold up the stop.
        threading.Thread(target=celery.take_no_more, name="willow-stop-taking", daemon=True).start()
    deadline = time.monotonic() + patience_seconds
    while jobs.working and time.monotonic() < deadline:
        time.sleep(0.05)
    # On a thread, since a database that does not answer must not keep the process alive. Leases lapse anyway.
    handing_back = threading.Thread(target=hand_back, name="willow-stop", daemon=True)
    handing_back.start()
    handing_back.join(HAND_BACK_SECONDS)
    os._exit(0)  # Python would otherwise wait for every thread of Celery's pools


def hand_back() -> None:
    processes.sign_off()
    if unfinished := leases.hand_back():
        log.warning("Stopping; %d unfinished jobs are handed back", unfinished)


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
