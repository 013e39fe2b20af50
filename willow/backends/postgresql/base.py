"""PostgreSQL, with the busiest statements prepared on the server. The ORM's queries go as Django sends them."""

from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus

from willow.backends.postgresql.statements import Statement, checked
from willow.backends.sharing import Sharing


class DatabaseWrapper(Sharing, base.DatabaseWrapper):
    def _configure_connection(self, connection: psycopg.Connection[Any]) -> bool:
        if settings.DATABASE_PREPARE:
            # A plan is kept. One made while a table was nearly empty would go on reading all of it through a burst.
            # PostgreSQL takes the penalty that it gives such scans for a reason to compile, hence the second.
            connection.execute("SET enable_seqscan = off; SET jit = off")
        return super()._configure_connection(connection)  # type: ignore[misc, no-any-return]

    def _cursor_for(self, sql: str) -> Statement:
        kept = vars(self.connection).setdefault("statements", {})
        return kept.get(sql) or kept.setdefault(sql, Statement(self.connection, sql))  # type: ignore[no-any-return]

    def _commit(self) -> None:
        wire = self.connection and self.connection.pgconn
        if wire and wire.transaction_status != TransactionStatus.IDLE:
            with self.wrap_database_errors:
                checked(wire, wire.exec_(b"COMMIT"))

    def _close(self) -> None:
        broken = self.connection is not None and self.connection.broken
        super()._close()  # type: ignore[misc]
        # After a restart the others are dead too, and one might fail a job just as it notes that its mail has gone.
        if broken and self.pool:
            self.pool.check()
