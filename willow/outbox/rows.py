"""Writes of one statement. Like `atomic`, they do nothing in a job that has lost its lease, and they need no BEGIN."""

from collections.abc import Sequence, Sized
from functools import cache
from typing import Any

from django.db import connections
from django.db.models import AutoField, BooleanField, CharField, FloatField, Model, TextField

from willow.database.connection import execute, select
from willow.database.loading import columns
from willow.database.writer import is_sqlite
from willow.outbox import leases

# Their values are stored as they are.
PLAIN = {BooleanField, CharField, FloatField, TextField}


def update(row: Model, only_while: dict[str, tuple[object, ...]] | None = None, /, **values: object) -> bool:
    """Writes these fields alone. False if the row is gone, or a field of `only_while` has none of the values given."""
    conditions, lease = {row._meta.pk.name: (row.pk,), **(only_while or {})}, _lease()
    changes = ", ".join(f'"{_field(row, name).column}" = %s' for name in values)
    where = [f'"{_field(row, name).column}" IN ({_slots(allowed)})' for name, allowed in conditions.items()]
    given = [*values.items(), *((name, value) for name, allowed in conditions.items() for value in allowed)]
    sql = f"UPDATE {row._meta.db_table} SET {changes} WHERE {' AND '.join(where)} AND {_fence(lease)} RETURNING 1"
    if not execute(sql, _stored(row, given) + lease):
        _require(lease)
        return False
    for name, value in values.items():
        setattr(row, name, value)
    return True


def insert[M: Model](row: M) -> M:
    """`save` for a new row on a busy path, at a third of the cost. No signal is sent, and `save` is not called."""
    _insert(row, "true", [], "")
    return row


def insert_if_new(row: Model, unless: str = "false", parameters: Sequence[object] = ()) -> bool:
    """False if a unique constraint shows that it is stored already, or if the SQL condition `unless` holds."""
    return _insert(row, f"NOT ({unless})", parameters, "ON CONFLICT DO NOTHING")


def _insert(row: Model, only_if: str, parameters: Sequence[object], on_conflict: str) -> bool:
    (fields, start), lease, connection = _inserting(type(row)), _lease(), connections["default"]
    values = [
        value
        if (value := getattr(row, field.attname)) is None or type(field) in PLAIN
        else field.get_db_prep_save(value, connection)
        for field in fields
    ]
    sql = f"{start} WHERE {only_if} AND {_fence(lease)} {on_conflict} RETURNING id"
    for (pk,) in execute(sql, [*values, *parameters, *lease]):
        row.pk, row._state.adding, row._state.db = row.pk or pk, False, "default"
        return True
    _require(lease)
    return False


@cache
def _inserting(model: type[Model]) -> tuple[list[Any], str]:
    fields = [field for field in columns(model) if not isinstance(field, AutoField)]
    names = ", ".join(f'"{field.column}"' for field in fields)
    return fields, f"INSERT INTO {model._meta.db_table} ({names}) SELECT {_slots(fields)}"


def lock(model: type[Model], pk: object) -> None:
    """Holds a row until the transaction ends. Read it afterwards: a locking join would return stale neighbours."""
    if not is_sqlite():  # whose transactions already exclude each other
        select(f"SELECT 1 FROM {model._meta.db_table} WHERE id = %s FOR NO KEY UPDATE", [pk])


def _field(row: Model, name: str) -> Any:
    return row._meta.get_field(name)


def _slots(values: Sized) -> str:
    return ", ".join(["%s"] * len(values))


def _stored(row: Model, given: list[tuple[str, object]]) -> list[object]:
    connection = connections["default"]
    plain = [(name, value.pk if isinstance(value, Model) else value) for name, value in given]
    return [_field(row, name).get_db_prep_save(value, connection) for name, value in plain]


def _fence(lease: list[str]) -> str:
    return leases.IS_HELD if lease else "true"


def _lease() -> list[str]:
    """Empty outside a job, and inside a transaction, which checks the lease as it ends."""
    lease = leases.current.get()
    return [lease.key, lease.id.hex] if lease and not connections["default"].in_atomic_block else []


def _require(lease: list[str]) -> None:
    if lease and not select(f"SELECT 1 WHERE {leases.IS_HELD}", lease):
        raise leases.LeaseLost
