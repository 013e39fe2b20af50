"""SQLite with a pool, which Django has only for PostgreSQL. Hundreds of threads may be waiting for a model."""

import sqlite3
import time
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from django.db.backends.sqlite3 import base

# Opening one reads the whole schema, which costs as much as an answer, so a rush keeps all that it needs.
KEPT_OPEN = 32
SPARE_SECONDS = 10

_idle: defaultdict[str, deque[tuple[sqlite3.Connection, float]]] = defaultdict(deque)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            return _idle[str(self.settings_dict["NAME"])].pop()[0]
        return super().get_new_connection(conn_params)

    def hand_back(self) -> None:
        idle, now = _idle[str(self.settings_dict["NAME"])], time.monotonic()
        if self.connection:
            idle.append((self.connection, now))
            self.connection = None
        with suppress(IndexError):  # other threads may take them meanwhile
            if len(idle) > KEPT_OPEN and idle[0][1] < now - SPARE_SECONDS:
                idle.popleft()[0].close()
