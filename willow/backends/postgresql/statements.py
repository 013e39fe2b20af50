"""Runs a statement in one blocking call to libpq.

psycopg's cursors let go of the interpreter several times for each statement. With other threads waiting for it, those
hand-overs cost more than the query.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any

import psycopg
from django.conf import settings
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import FeatureNotSupported, InvalidSqlStatementName, error_from_result
from psycopg.pq import ConnStatus, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGconn, PGresult

_numbers = count()


def checked(wire: PGconn, result: PGresult) -> PGresult:
    if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        return result
    if wire.status == ConnStatus.BAD:
        raise psycopg.OperationalError("the connection is lost")
    raise error_from_result(result)


class Statement:
    """One statement on one connection, with as much of a cursor as Django's wrapper asks for."""

    _query = None

    def __init__(self, connection: psycopg.Connection[Any], sql: str) -> None:
        self.connection, self.converter = connection, Transformer(connection)
        self.sql = (sql % tuple(f"${number + 1}" for number in range(sql.count("%s")))).encode()
        self.names: dict[tuple[int, ...] | None, bytes] = {}  # on the server, by the types of the values

    def execute(self, _: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        wire, converter = self.connection.pgconn, self.converter
        if not self.connection.autocommit and wire.transaction_status == TransactionStatus.IDLE:
            checked(wire, wire.exec_(b"BEGIN"))
        dumped = converter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        try:
            result = checked(wire, self._send(wire, dumped))
        except (FeatureNotSupported, InvalidSqlStatementName):
            self.names.clear()  # a migration changed a column's type, or the server has forgotten it
            raise
        converter.set_pgresult(result)
        rows = converter.load_rows(0, result.ntuples, tuple)
        converter.set_pgresult(None)
        return rows

    def _send(self, wire: PGconn, dumped: Sequence[Any]) -> PGresult:
        types, formats = self.converter.types, self.converter.formats
        if not settings.DATABASE_PREPARE:
            return wire.exec_params(self.sql, dumped, types, formats)
        if not (name := self.names.get(types)):
            name = f"willow_{next(_numbers)}".encode()
            checked(wire, wire.prepare(name, self.sql, types))
            self.names[types] = name
        return wire.exec_prepared(name, dumped, formats)
