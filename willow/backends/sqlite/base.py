"""SQLite with a pool of connections, and a queue for its one writer.

SQLite's own waiting is a sleep that grows to 100 ms, so under load an unlucky writer would wait for seconds.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from django.db.backends.sqlite3 import base

from willow.backends.lanes import Lane
from willow.backends.sharing import Sharing

KEPT_STATEMENTS = 256

_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)
_writer = Lane(1)


@lru_cache(KEPT_STATEMENTS)
def _with_marks(sql: str) -> str:
    return sql % (("?",) * sql.count("%s"))


class _Statement(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return super().execute(_with_marks(sql), parameters).fetchall()


class DatabaseWrapper(Sharing, base.DatabaseWrapper):
    _is_writer = False

    def _cursor_for(self, sql: str) -> _Statement:
        return _Statement(self.connection)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            return _idle[str(self.settings_dict["NAME"])].pop()
        return super().get_new_connection({**conn_params, "cached_statements": KEPT_STATEMENTS})

    def _hand_back(self) -> None:
        _idle[str(self.settings_dict["NAME"])].append(self.connection)
        self.connection = None

    def _queue_to_write(self) -> None:
        # Only a courtesy: SQLite's own lock is what keeps writers apart, across processes too.
        # Requests and each queue's jobs take turns, so that answers still go out in a flood of lines.
        self._is_writer = _writer.enter(self.lane, patience=5)

    def _let_the_next_write(self) -> None:
        if self._is_writer:
            self._is_writer = False
            _writer.leave()

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self.in_atomic_block:
            yield
            return
        # First, since it may wait for a place in the lane, whose holders may be waiting to write.
        self.ensure_connection()
        self._queue_to_write()
        try:
            yield
        finally:
            self._let_the_next_write()

    def _start_transaction_under_autocommit(self) -> None:
        self._queue_to_write()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._let_the_next_write()
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        self._let_the_next_write()  # every transaction ends by turning autocommit back on
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> None:
        self._let_the_next_write()
        super()._close()  # type: ignore[misc]
