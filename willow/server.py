"""Starts and stops the parts of one process: Celery's workers, the scheduler, and what other apps keep running."""

import fcntl
import os
import time
from collections.abc import Collection

from django.conf import settings
from django.db import OperationalError, connection
from django.dispatch import Signal

from willow import celery, outage
from willow.database import release_connection
from willow.errors import Refusal
from willow.migrate import migrate
from willow.outbox import leases, scheduler

# Sent with `roles`, `host` and `port`, once the database is ready.
starting = Signal()


def start(roles: Collection[str], host: str, port: int) -> None:
    alone = not settings.REDIS_URL and connection.vendor == "sqlite"
    try:
        if alone:
            _lock_data_folder()
        migrate()
    except Refusal as refusal:
        raise SystemExit(str(refusal)) from None
    except OperationalError:
        raise SystemExit("The database cannot be opened. Check DATABASE_URL, or WILLOW_DATA_DIR without it.") from None
    if alone:
        leases.release_all()
    if "web" in roles:
        outage.keep_watch()
    if "worker" in roles:
        leases.keep_renewing()
        for queue in celery.QUEUES:
            celery.start_worker(queue)
    if "scheduler" in roles:
        scheduler.start()
    print(f"Willow is at {settings.BASE_URL} ({', '.join(roles)})", flush=True)
    starting.send(None, roles=roles, host=host, port=port)
    release_connection()


def stop(patience_seconds: float) -> None:
    """Gives running jobs a moment. The rest run again when their leases lapse."""
    deadline = time.monotonic() + patience_seconds
    while leases.held and time.monotonic() < deadline:
        time.sleep(0.05)
    os._exit(0)  # Python would otherwise wait for every thread of Celery's pools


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
