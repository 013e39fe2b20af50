"""SQLite with a pool, which Django has only for PostgreSQL. Hundreds of threads may be waiting for a model."""

import sqlite3
from collections import defaultdict
from contextlib import suppress
from typing import Any

from django.db.backends.sqlite3 import base

KEPT_OPEN = 32

_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        with suppress(IndexError):
            return _idle[str(self.settings_dict["NAME"])].pop()
        return super().get_new_connection(conn_params)

    def hand_back(self) -> None:
        idle = _idle[str(self.settings_dict["NAME"])]
        if self.connection is None or len(idle) >= KEPT_OPEN:
            self.close()
        else:
            idle.append(self.connection)
            self.connection = None
