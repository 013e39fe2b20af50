import uuid
from collections.abc import Sequence
from typing import Any

from django.db import connection, connections


def release_connection() -> None:
    """Hands a pooled connection back. Called before anything slow, or 200 waiting turns would hold 200."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def execute(sql: str, parameters: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Runs SQL that SQLite and PostgreSQL both accept, for the few statements the ORM cannot say or says slowly."""
    with connections["default"].cursor() as cursor:
        cursor.execute(sql, [value.hex if isinstance(value, uuid.UUID) else value for value in parameters])  # type: ignore[misc]
        return cursor.fetchall() if cursor.description else []
