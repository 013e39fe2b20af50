"""Model objects from plain SQL, for the busiest reads. The ORM takes over a millisecond to build a wide join."""

from collections.abc import Callable, Sequence
from datetime import UTC
from functools import cache, lru_cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection
from django.db.models import DateTimeField, Field, ForeignKey, Model, UUIDField

from willow.database.connection import select
from willow.database.writer import is_sqlite


class _Table(NamedTuple):
    path: str
    model: type[Model]
    names: list[str]
    columns: slice
    converters: list[tuple[int, Callable[[Any], Any]]]


_uuid = lru_cache(4096)(UUID)


def load[M: Model](model: type[M], where: str, parameters: Sequence[object], related: tuple[str, ...] = ()) -> list[M]:
    """`where` is SQL, in which the model's own table is `it`. `related` is as for `select_related`, parents first."""
    query, tables = _plan(model, related, is_sqlite())
    return [_build(row, tables) for row in select(f"{query} WHERE {where}", parameters)]


@cache
def columns(model: type[Model]) -> list[Field[Any, Any]]:
    return [
        field
        for field in model._meta.get_fields()
        if isinstance(field, Field) and field.column and not field.many_to_many
    ]


@cache
def _plan(model: type[Model], related: tuple[str, ...], sqlite: bool) -> tuple[str, list[_Table]]:
    models, source = {"it": model}, f"{model._meta.db_table} it"
    for path in related:
        parent, _, name = (alias := f"it__{path}").rpartition("__")
        key: Any = models[parent]._meta.get_field(name)
        models[alias] = key.related_model
        link = f"id = {parent}.{key.column}" if key.concrete else f"{key.field.column} = {parent}.id"
        source += f" LEFT JOIN {key.related_model._meta.db_table} {alias} ON {alias}.{link}"
    wanted = [f'{alias}."{field.column}"' for alias, each in models.items() for field in columns(each)]
    tables, first = [], 0
    for alias, each in models.items():
        names = [field.attname for field in columns(each)]
        converters = [(at, convert) for at, field in enumerate(columns(each)) if (convert := _converter(field, sqlite))]
        tables.append(_Table(alias, each, names, slice(first, first := first + len(names)), converters))
    return f"SELECT {', '.join(wanted)} FROM {source}", tables


def _converter(field: Any, sqlite: bool) -> Callable[[Any], Any] | None:
    if hasattr(field, "from_db_value"):
        return lambda stored: field.from_db_value(stored, None, connection)
    if sqlite and isinstance(field, DateTimeField):
        return lambda moment: moment.replace(tzinfo=UTC)
    if isinstance(field, ForeignKey):
        return _converter(field.target_field, sqlite)
    return _uuid if sqlite and isinstance(field, UUIDField) else None


def _build(row: tuple[Any, ...], tables: list[_Table]) -> Any:
    built: dict[str, Model | None] = {}
    for path, model, names, part, converters in tables:
        values, built[path] = list(row[part]), None
        if values[names.index("id")] is not None:
            for at, convert in converters:
                values[at] = None if values[at] is None else convert(values[at])
            built[path] = model.from_db("default", names, values)
        parent, _, name = path.rpartition("__")
        if owner := built.get(parent):
            setattr(owner, name, built[path])
    return built["it"]
