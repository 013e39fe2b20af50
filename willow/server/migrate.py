import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from willow import secrets
from willow.errors import Refusal
from willow.models import Mark, Pepper, pepper

LOCK = 0x57696C6C6F77  # "Willow"
# A mark for each key that something in the database may be encrypted with.
KEY_MARK = "key:"


@contextmanager
def schema_lock() -> Iterator[None]:
    """Processes that start together take turns."""
    if connection.vendor != "postgresql":
        yield
        return
    import psycopg

    connection.ensure_connection()  # waits for a server that is still starting
    # A transaction on a connection of its own holds the lock, since a pooler keeps nothing else in one place.
    with connection.wrap_database_errors:
        holder = psycopg.connect(**connection.get_connection_params())
    with closing(holder):
        with connection.wrap_database_errors:
            # Those who wait keep no transaction open, or they could take all of a pooler's connections.
            while holder.execute("SELECT pg_try_advisory_xact_lock(%s)", [LOCK]).fetchone() != (True,):
                holder.rollback()
                time.sleep(0.1)
            holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield
        with connection.wrap_database_errors:
            holder.rollback()


def is_behind() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    with schema_lock():
        if is_behind():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        used = keys_in_use()
        require_keys(used)
        if (mine := secrets.fingerprint(settings.SECRET_KEY)) not in used:
            Mark.touch(KEY_MARK + mine)
        Pepper.objects.get_or_create(pk=1, defaults={"value": pepper})


def keys_in_use() -> set[str]:
    names = Mark.objects.filter(name__startswith=KEY_MARK).values_list("name", flat=True)
    return {name.removeprefix(KEY_MARK) for name in names}


def require_keys(fingerprints: Iterable[str]) -> None:
    """A process without them could not read the secrets, and would write some that the others cannot read."""
    if set(fingerprints) - set(map(secrets.fingerprint, secrets.keys())):
        raise Refusal(
            "This data was made with another secret key. Set WILLOW_SECRET_KEY to it, or add it to "
            "WILLOW_OLD_SECRET_KEYS; a generated one is in secret.key in the first server's WILLOW_DATA_DIR."
        )
