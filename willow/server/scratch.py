import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connections

from willow import celery
from willow.server.migrate import migrate
from willow.settings import environment


@contextmanager
def scratch_database() -> Iterator[None]:
    """Points this process at an empty database and its own broker, for good. The database is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="willow-") as folder:
        database = environment.sqlite(Path(folder) / "scratch.sqlite3")
        database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
        connections["default"].close()
        del connections["default"]
        settings.DATABASES.update(connections.configure_settings({"default": database}))
        celery.use_broker(celery.app, "")
        # Straight from the models, in a tenth of the time. It lacks only the index for search across meetings.
        settings.MIGRATION_MODULES = {app.label: None for app in apps.get_app_configs()}
        call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
        migrate()
        yield
        connections.close_all()
