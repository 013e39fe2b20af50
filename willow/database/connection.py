"""Sharing a few connections among many threads, and plain SQL for the statements that a profile shows to matter."""

import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from django.db import InterfaceError, OperationalError, ProgrammingError, connections, transaction
from django.db.models import TextChoices
from django.db.transaction import TransactionManagementError
from django.db.utils import NotSupportedError

from willow.database.writer import is_sqlite, write

# What a restart of PostgreSQL, or a migration under prepared statements, does to every connection in the pool.
STALE = (InterfaceError, OperationalError, NotSupportedError, ProgrammingError)
# One that the server does not know, and one whose name is taken.
LOST_STATEMENT = ("26000", "42P05")

log = logging.getLogger(__name__)


def release_connection() -> None:
    """Hands the connection back. Every outgoing call begins with this, or 200 waiting turns would hold 200."""
    connection = connections["default"]
    if connection.in_atomic_block:
        raise TransactionManagementError("A transaction must not wait for another server: its locks stop the rest.")
    getattr(connection, "hand_back", connection.close)()


def renew_pool_after(error: BaseException | None) -> None:
    """Otherwise each connection would fail once, perhaps just as a job notes that its mail has gone."""
    if isinstance(error, STALE) and (pool := getattr(connections["default"], "pool", None)):
        pool.drain()
        if getattr(error.__cause__, "sqlstate", "") in LOST_STATEMENT:
            log.error("A prepared statement was lost. Behind a connection pooler, set WILLOW_DATABASE_PREPARE=off")


@contextmanager
def planned_each_time() -> Iterator[None]:
    """For reading where the best plan depends on the values. PostgreSQL settles on one for a prepared statement."""
    if is_sqlite():
        yield
        return
    with transaction.atomic():  # noqa: TID251  nothing is written
        execute("SET LOCAL plan_cache_mode = force_custom_plan")
        yield


def select(sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Runs SQL that SQLite and PostgreSQL both accept. Django takes longer to build a query than to run it."""
    with connections["default"].cursor() as cursor:
        cursor.execute(sql, list(map(_stored, parameters)))
        return cursor.fetchall() if cursor.description else []


def execute(sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """The same for a statement that writes, and may return nothing."""
    return write(partial(select, sql, parameters))


def literals(choices: Iterable[TextChoices]) -> str:
    """For `IN`."""
    return "(" + ", ".join(f"'{choice.value}'" for choice in choices) + ")"


def _stored(value: object) -> Any:
    if isinstance(value, datetime):
        return connections["default"].ops.adapt_datetimefield_value(value)
    return value.hex if isinstance(value, uuid.UUID) else value
