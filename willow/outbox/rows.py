"""Writes of one statement. Like `atomic`, they do nothing in a job that has lost its lease, and they need no BEGIN."""

from typing import Any

from django.db import connections
from django.db.models import BooleanField, Field, Model
from django.db.models.expressions import RawSQL

from willow.database.connection import execute, is_sqlite, select, writing
from willow.outbox import leases


def update(row: Model, only_while: dict[str, Any] | None = None, /, **values: object) -> bool:
    """Writes these fields alone. False if the row is gone, or no longer meets the filter `only_while`."""
    stored = type(row)._default_manager.filter(pk=row.pk, **(only_while or {}))
    if lease := _lease():
        stored = stored.filter(RawSQL(leases.IS_HELD, lease, BooleanField()))
    with writing():
        written = stored.update(**values)
    if not written:
        _require(lease)
    for name, value in values.items() if written else ():
        setattr(row, name, value)
    return bool(written)


def insert_if_new(row: Model) -> bool:
    """False if a unique constraint shows that it is stored already. The ORM would need four statements to tell."""
    connection, meta, lease = connections["default"], row._meta, _lease()
    fields = [each for each in meta.get_fields() if isinstance(each, Field) and each.concrete and each is not meta.pk]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = [field.get_db_prep_save(field.value_from_object(row), connection) for field in fields]
    sql = f"""INSERT INTO {meta.db_table} ({columns}) SELECT {", ".join(["%s"] * len(fields))}
              WHERE {leases.IS_HELD if lease else "true"} ON CONFLICT DO NOTHING RETURNING id"""
    for (row.pk,) in execute(sql, values + lease):
        return True
    _require(lease)
    return False


def lock(model: type[Model], pk: object) -> None:
    """Holds a row until the transaction ends. Read it afterwards: a locking join would return stale neighbours."""
    if not is_sqlite():  # whose transactions already exclude each other
        select(f"SELECT 1 FROM {model._meta.db_table} WHERE id = %s FOR NO KEY UPDATE", [pk])


def _lease() -> list[str]:
    """Empty outside a job, and inside a transaction, which checks the lease as it ends."""
    lease = leases.current.get()
    return [lease.key, lease.id.hex] if lease and not connections["default"].in_atomic_block else []


def _require(lease: list[str]) -> None:
    if lease and not select(f"SELECT 1 WHERE {leases.IS_HELD}", lease):
        raise leases.LeaseLost
