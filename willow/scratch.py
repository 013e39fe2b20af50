import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db import connections

from willow import celery, environment
from willow.migrate import migrate


@contextmanager
def scratch_database() -> Iterator[None]:
    """Points this process at an empty database and its own broker, for good. The database is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="willow-") as folder:
        database = environment.sqlite(Path(folder) / "scratch.sqlite3")
        database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
        connections["default"].close()
        del connections["default"]
        connections.settings.update(connections.configure_settings({"default": database}))
        celery.use_broker("")
        migrate()
        yield
        connections.close_all()
