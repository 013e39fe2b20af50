from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils.crypto import salted_hmac

from willow.database import execute
from willow.errors import Refusal
from willow.models import Mark

LOCK = 0x57696C6C6F77  # "Willow"


def migrate() -> None:
    """Brings the database up to date. Processes that start together take turns."""
    shared = connection.vendor == "postgresql"
    if shared:
        execute("SELECT pg_advisory_lock(%s)", [LOCK])
    try:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        _check_key()
    finally:
        if shared:
            execute("SELECT pg_advisory_unlock(%s)", [LOCK])


def _check_key() -> None:
    """A process with another key would write secrets that the others cannot read."""
    mine = "key:" + salted_hmac("willow.migrate", "key", settings.SECRET_KEY, algorithm="sha256").hexdigest()[:16]
    known = set(Mark.objects.filter(name__startswith="key:").values_list("name", flat=True))
    if not known:
        Mark.touch(mine)
    elif mine not in known:
        raise Refusal(
            "This database was made with another secret key. "
            "Set WILLOW_SECRET_KEY to it; a generated one is in secret.key in the first server's WILLOW_DATA_DIR."
        )
