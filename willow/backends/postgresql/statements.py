"""Runs a statement in one blocking call to libpq.

psycopg's cursors let go of the interpreter several times for each statement. With other threads waiting for it, those
hand-overs cost more than the query.
"""

import logging
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import psycopg
from django.conf import settings
from psycopg import errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ConnStatus, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGconn, PGresult

# How a prepared statement fails once a migration has changed the type of a column that it returns, writes or compares.
OUTDATED = (errors.FeatureNotSupported, errors.DatatypeMismatch, errors.UndefinedFunction)

log = logging.getLogger(__name__)


def checked(wire: PGconn, result: PGresult) -> PGresult:
    if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
        return result
    if wire.status == ConnStatus.BAD:
        raise psycopg.OperationalError("the connection is lost")
    raise errors.error_from_result(result)


class Statement:
    """One statement on one connection, with as much of a cursor as Django's wrapper asks for."""

    _query = None
    # Raised when one statement turns out to be outdated, so that all are prepared afresh. It goes into their text,
    # by which a pooler would otherwise find the old ones again.
    edition = 0

    def __init__(self, connection: psycopg.Connection[Any], sql: str) -> None:
        self.connection, self.converter = connection, Transformer(connection)
        self.sql = (sql % tuple(f"${number + 1}" for number in range(sql.count("%s")))).encode()
        self.names: dict[object, bytes] = {}  # on the server, by edition and the types of the values

    def execute(self, _: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        wire, converter = self.connection.pgconn, self.converter
        if not self.connection.autocommit and wire.transaction_status == TransactionStatus.IDLE:
            checked(wire, wire.exec_(b"BEGIN"))
        dumped = converter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        try:
            result = self._send(wire, dumped)
        except OUTDATED:
            if wire.transaction_status != TransactionStatus.IDLE:
                raise
            result = self._send(wire, dumped)
        converter.set_pgresult(result)
        rows = converter.load_rows(0, result.ntuples, tuple)
        converter.set_pgresult(None)
        return rows

    def _send(self, wire: PGconn, dumped: Sequence[Any]) -> PGresult:
        types, formats = self.converter.types, self.converter.formats
        if not settings.DATABASE_PREPARE:
            return checked(wire, wire.exec_params(self.sql, dumped, types, formats))
        edition = Statement.edition
        if not (name := self.names.get((edition, types))):
            # Unique, so that a pooler which mixes up connections can never run another process's statement for it.
            name = f"willow_{uuid4().hex}".encode()
            checked(wire, wire.prepare(name, b"/* %d */ %s" % (edition, self.sql), types))
            self.names[edition, types] = name
        try:
            return checked(wire, wire.exec_prepared(name, dumped, formats))
        except OUTDATED:
            Statement.edition = max(Statement.edition, edition + 1)
            raise
        except errors.InvalidSqlStatementName:
            log.error("A prepared statement was lost. Behind a connection pooler, set WILLOW_DATABASE_PREPARE=off")
            self.names.clear()
            raise
