"""A backup is gzipped JSON lines that either kind of database can load, in this or any later version of Willow.

The first line names the migrations and the keys, each further line holds some rows of one table, and the last one
counts them all. Secrets stay encrypted. Triggers and indexes, such as the search index, fill again as rows go in.
"""

import base64
import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, NamedTuple

from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, JSONField, Model, TextField
from django.db.models.functions import Cast

from operations import erasures
from willow.database.connection import execute
from willow.errors import Refusal
from willow.orgs.models import Organization
from willow.outbox.transactions import atomic
from willow.secrets import EncryptedField
from willow.server import lifetime, migrate, processes

FORMAT = "willow-backup-1"
BATCH = 500
DAMAGED = "This is not a whole Willow backup. Nothing was restored."

Migrations = set[tuple[str, str]]


def tables(loader: MigrationLoader, migrations: Migrations) -> dict[str, type[Model]]:
    """Every model as it was after these migrations, by its table's name."""
    if migrations - loader.graph.nodes.keys():
        raise Refusal("This data is from a newer version of Willow. Upgrade first.")
    models = loader.project_state(sorted(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def _fields(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in model._meta.local_concrete_fields if not field.generated]


def _travels_as_text(field: Field[Any, Any]) -> bool:
    """So that secrets are never decrypted, and JSON's null is not taken for SQL's."""
    return isinstance(field, EncryptedField | JSONField)


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Reads the database as it was at one moment, while others go on writing."""
    connection.ensure_connection()
    if connection.vendor == "postgresql":
        with atomic():
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write(file: IO[bytes]) -> int:
    """Returns the number of rows. It does not migrate, so a new version can back up before it upgrades."""
    counts: Counter[str] = Counter()
    with _snapshot(), gzip.open(file, "wt", compresslevel=3, encoding="utf-8") as out:
        loader = MigrationLoader(connection)
        if not (applied := set(loader.applied_migrations)):
            raise Refusal("This database is empty. Check DATABASE_URL, or WILLOW_DATA_DIR without it.")
        header = {"format": FORMAT, "migrations": sorted(applied), "keys": sorted(migrate.keys_in_use())}
        print(json.dumps({**header, "origin": erasures.origin()}), file=out)
        for table, model in tables(loader, applied).items():
            fields = _fields(model)
            columns = [field.column for field in fields]
            values = [Cast(each.attname, TextField()) if _travels_as_text(each) else each.attname for each in fields]
            rows = model._base_manager.order_by("pk").values_list(*values).iterator(BATCH)
            while batch := list(islice(rows, BATCH)):
                print(json.dumps({"table": table, "columns": columns, "rows": batch}, default=_as_text), file=out)
                counts[table] += len(batch)
        print(json.dumps({"counts": counts}), file=out)
    return counts.total()


def read(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    try:
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)
    except OSError, EOFError, ValueError, zlib.error:
        raise Refusal(DAMAGED) from None


class Restored(NamedTuple):
    rows: int
    erased_again: int
    found_origin: bool  # whether any place could tell what was erased since


def restore(file: IO[bytes]) -> Restored:
    """Builds the schema that the backup had, loads every row or none, migrates, and erases again."""
    parts = read(file)
    header = next(parts, None)
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise Refusal(DAMAGED)
    migrate.require_keys(header["keys"])
    wanted = {(app, name) for app, name in header["migrations"]}
    with migrate.schema_lock():
        executor = MigrationExecutor(connection)
        models = tables(executor.loader, wanted)
        _require_unused(set(executor.loader.applied_migrations), wanted)
        # Listed first, so that if this is cut short, Willow erases them as it starts.
        found_origin = erasures.learn_from_origin(header.get("origin", {}))
        whole_plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        executor.migrate(sorted(wanted), [step for step in whole_plan if (step[0].app_label, step[0].name) in wanted])
        with atomic():
            restored = _load(models, parts)
    migrate.migrate()
    processes.marks().delete()
    return Restored(restored, erasures.erase_again(), found_origin)


def _require_unused(applied: Migrations, wanted: Migrations) -> None:
    in_use = Organization._meta.db_table in connection.introspection.table_names() and Organization.objects.exists()
    if applied == wanted and not in_use:
        lifetime.require_stopped()
    if in_use or applied - wanted:
        raise Refusal("Restoring needs an empty database. Name a new one in DATABASE_URL, or a new WILLOW_DATA_DIR.")


def _load(models: dict[str, type[Model]], parts: Iterator[dict[str, Any]]) -> int:
    for table in models:
        execute(f"DELETE FROM {connection.ops.quote_name(table)}")  # what migrations, or an idle server, put there
    counts: Counter[str] = Counter()
    stated = None
    for part in parts:
        if "counts" in part:
            stated = part["counts"]
        else:
            _insert(models[part["table"]], part["columns"], part["rows"])
            counts[part["table"]] += len(part["rows"])
    if stated != counts:
        raise Refusal(DAMAGED)
    for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
        execute(statement)
    return counts.total()


def _insert(model: type[Model], columns: list[str], rows: list[list[Any]]) -> None:
    database, table = connections["default"], model._meta.db_table
    by_column = {field.column: field for field in _fields(model)}
    fields, quote = [by_column[column] for column in columns], database.ops.quote_name
    stored = [
        [
            value
            if value is None or _travels_as_text(field)
            else field.get_db_prep_save(field.to_python(value), database)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    ]
    slots = ", ".join(["%s"] * len(columns))
    try:
        with database.cursor() as cursor:
            cursor.executemany(
                f"INSERT INTO {quote(table)} ({', '.join(map(quote, columns))}) VALUES ({slots})", stored
            )
    except (DataError, IntegrityError) as error:
        why = str(error).splitlines()[0]
        raise Refusal(f"The database refused a row of {table} ({why}). Nothing was restored.") from None
