"""A full disk. Even `opt out` needs room to be stored, so beside SQLite some is kept in a file and given up then."""

import logging
import os
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from willow.errors import Refusal

RESERVE_BYTES = 32 * 2**20
PIECES = 8
# Longer than the pause between a process's heartbeats, which are writes.
REFUSAL_COUNTS_SECONDS = 15
POSTGRESQL_DISK_FULL = "53100"
REFUSED = "The database cannot be written: its disk is full or failing."
NEARLY_FULL = "The disk of WILLOW_DATA_DIR is full, or nearly."


log = logging.getLogger(__name__)

_refused_at = float("-inf")


class Full(Refusal):
    status = 503


def _reserve() -> Path:
    return Path(settings.DATA_DIR) / "reserve"


def _sizes() -> tuple[int, int, int]:
    """Bytes that are free, that are in reserve, and that should be."""
    usage, held = shutil.disk_usage(settings.DATA_DIR), 0
    with suppress(FileNotFoundError):
        held = _reserve().stat().st_size
    return usage.free, held, min(RESERVE_BYTES, usage.total // 8)


def _was_refused() -> bool:
    return time.monotonic() < _refused_at + REFUSAL_COUNTS_SECONDS


def problem() -> str | None:
    if _was_refused():
        return REFUSED
    if connection.vendor == "sqlite":
        free, held, wanted = _sizes()
        if free + held < 2 * wanted:
            return NEARLY_FULL
    return None


def has_room_for(size: int) -> bool:
    free, _, wanted = _sizes()
    return free > size + wanted // PIECES


def tend_reserve() -> None:
    """It is given up a piece at a time, since whatever filled the disk may take what is free."""
    if connection.vendor != "sqlite":
        return
    free, held, wanted = _sizes()
    if free < wanted // PIECES:
        _give_up_a_piece()
    elif held < wanted and free + held >= 2 * wanted:
        with suppress(OSError), _reserve().open("ab") as reserve:
            reserve.write(os.urandom(min(wanted // PIECES, wanted - held)))  # zeros might take no room


def _give_up_a_piece() -> bool:
    if connection.vendor != "sqlite":
        return False
    _, held, wanted = _sizes()
    if held:
        left = max(held - wanted // PIECES, 0)
        os.truncate(_reserve(), left)
        log.error("%s %d MB of Willow's reserve are left; make room now.", NEARLY_FULL, left // 2**20)
    return bool(held)


def is_cause_of(error: BaseException | None) -> bool:
    cause = error and error.__cause__  # the driver's own, under Django's
    # SQLite reports a quota, or a limit on a file's size, as an I/O error.
    in_sqlite = getattr(cause, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
    return in_sqlite or getattr(cause, "sqlstate", "") == POSTGRESQL_DISK_FULL


def refusal() -> Full:
    """Notes that a write was refused, for the log and the health check."""
    global _refused_at
    if not _was_refused():
        log.error(REFUSED)
    _refused_at = time.monotonic()
    return Full(f"{REFUSED} Tell Willow's operator.")


def with_room[T](write: Callable[[], T]) -> T:
    """Repeats `write` for as long as the reserve can make room for it. Raises Full."""
    while True:
        try:
            return write()
        except DatabaseError as error:
            if not is_cause_of(error):
                raise
            if not _give_up_a_piece():
                raise refusal() from None
