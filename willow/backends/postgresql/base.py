"""PostgreSQL, with the busiest statements prepared on the server. The ORM's queries go as Django sends them."""

from functools import lru_cache, partial
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base

from willow.backends.sharing import KEPT_STATEMENTS, Sharing


class _Statement(psycopg.RawCursor[tuple[Any, ...]]):
    """A cursor for one statement, since psycopg keeps its converters only while a cursor's query stays the same."""

    def __init__(self, connection: psycopg.Connection[Any], sql: str) -> None:
        super().__init__(connection)
        self.numbered = (sql % tuple(f"${number + 1}" for number in range(sql.count("%s")))).encode()

    def execute(self, query: Any, params: Any = None, **_: Any) -> Any:
        # Only for this statement: while it is on, psycopg also keeps the text of each query that the ORM sends.
        self.connection.prepare_threshold = 0 if settings.DATABASE_PREPARE else None
        try:
            return super().execute(self.numbered, params)
        finally:
            self.connection.prepare_threshold = None

    def rows(self) -> list[tuple[Any, ...]]:
        return self.fetchall() if self.pgresult and self.pgresult.nfields else []


class DatabaseWrapper(Sharing, base.DatabaseWrapper):
    def _configure_connection(self, connection: psycopg.Connection[Any]) -> bool:
        if settings.DATABASE_PREPARE:
            # A plan is kept. One made while a table was nearly empty would go on reading all of it through a burst.
            # PostgreSQL takes the penalty that it gives such scans for a reason to compile, hence the second.
            connection.execute("SET enable_seqscan = off; SET jit = off")
        return super()._configure_connection(connection)  # type: ignore[misc, no-any-return]

    def _cursor_for(self, sql: str) -> _Statement:
        connection = self.connection
        if not hasattr(connection, "statement"):
            connection.prepared_max = KEPT_STATEMENTS
            connection.statement = lru_cache(KEPT_STATEMENTS)(partial(_Statement, connection))
        return connection.statement(sql)  # type: ignore[no-any-return]

    def _close(self) -> None:
        broken = self.connection is not None and self.connection.broken
        super()._close()  # type: ignore[misc]
        # After a restart the others are dead too, and one might fail a job just as it notes that its mail has gone.
        if broken and self.pool:
            self.pool.check()
