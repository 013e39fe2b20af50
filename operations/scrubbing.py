"""Takes what was erased out of SQLite's files.

`secure_delete` is not enough: the write-ahead log keeps old pages, a page keeps copies of rows that moved to another,
and the search index keeps its entries until it is merged.
"""

import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from django.db import connection
from django.utils import timezone

from meetings.models import Meeting, State
from willow.database import disk
from willow.database.connection import release_connection
from willow.models import Mark
from willow.outbox.jobs import Retry, job

SCRUBBED = "scrubbed"
# Erasures come in runs, which one rewrite can cover.
GATHER = timedelta(seconds=1)
# A rewrite stops all writers, for about a second per 100 MB. Calls put up with a longer stop only once a day.
LARGE_BYTES = 500 * 10**6
LARGE_EVERY = timedelta(days=1)
# During a long run of erasures, rewrites rest for a second per this many bytes, and so take a tenth of the time.
RESTING_BYTES = 10 * 10**6


def ask(**_: object) -> None:
    if connection.vendor == "sqlite":
        scrub.enqueue("all", at=timezone.now() + GATHER)


def catch_up() -> None:
    """For what an earlier version erased."""
    if not Mark.last(SCRUBBED) and Meeting.objects.filter(erased=True).exists():
        ask()


@job("operations.scrub", max_pause=10)
def scrub(_: str) -> datetime | None:
    if connection.vendor != "sqlite":
        return None
    path, now = Path(connection.settings_dict["NAME"]), timezone.now()
    size, last = path.stat().st_size, Mark.last(SCRUBBED)
    waits = (
        size > LARGE_BYTES and last and now < last + LARGE_EVERY and Meeting.objects.filter(state=State.LIVE).exists()
    )
    release_connection()
    _empty_the_log(path)
    if waits:
        return now + timedelta(minutes=1)
    if last and now < (rested := last + timedelta(seconds=size / RESTING_BYTES)):
        return rested
    if not disk.has_room_for(2 * size):
        raise Retry("Clearing erased words out of the database's file needs free room of twice its size.")
    with closing(sqlite3.connect(path, timeout=20, isolation_level=None)) as database:
        database.execute("INSERT INTO search_index (search_index) VALUES ('optimize')")
        database.execute("VACUUM")
    _empty_the_log(path)
    Mark.touch(SCRUBBED)
    return None


def _empty_the_log(path: Path) -> None:
    # Writers wait while this waits for readers, so each try is short.
    with closing(sqlite3.connect(path, timeout=0.25, isolation_level=None)) as database:
        for _ in range(8):
            if not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return
            time.sleep(0.1)
    raise Retry("Erased words stay in the database's log while something, such as a backup, is reading it.")
