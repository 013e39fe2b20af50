import uuid
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, cast

from django.db import connections
from django.db.transaction import TransactionManagementError

from willow.backends.sharing import Sharing


def database() -> Sharing:
    """This thread's connection, without the cost of Django's proxy."""
    return cast(Sharing, connections["default"])


def release_connection() -> None:
    """Hands the connection back. Every outgoing call begins with this, or 200 waiting turns would hold 200."""
    connection = database()
    if connection.in_atomic_block:
        raise TransactionManagementError("A transaction must not wait for another server: its locks stop the rest.")
    connection.step_aside()


def execute(sql: str, parameters: Sequence[object] = (), *, varies: bool = False) -> list[tuple[Any, ...]]:
    """Runs SQL that SQLite and PostgreSQL both accept, for the few statements the ORM cannot say or says slowly.

    A statement is kept prepared, unless its text or its best plan `varies` from one call to the next.
    """
    connection = database()
    values: list[Any] = [value.hex if isinstance(value, uuid.UUID) else value for value in parameters]
    with nullcontext() if sql.startswith("SELECT") else connection.writing():
        if not varies:
            return connection.run(sql, values)
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return cursor.fetchall() if cursor.description else []
