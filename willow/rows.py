"""Reads and writes for the busiest paths. Django takes several times longer to build a query than to run it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any, Generic, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Expression, Field, Model, QuerySet, query
from django.db.models.base import ModelState

from willow.database import database

Row = TypeVar("Row")
M = TypeVar("M", bound=Model)


class _Argument(Expression):
    """Stands where a value will go."""

    def __init__(self, position: int) -> None:
        super().__init__(output_field=Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


@dataclass(frozen=True)
class _Plan:
    sql: str
    parameters: list[Any]
    fields: dict[int, "Field[Any, Any]"]  # what each argument is compared with
    compiler: Any
    converters: Any
    build_row: Callable[[Any], Any]


class prepared(Generic[Row]):
    """Decorates a function that builds a queryset, so that it is built once. Calling it returns the rows.

    Each argument may be used only as the value of a plain filter, such as `pk=pk` or `at__gte=since`.
    """

    def __init__(self, build: Callable[..., "QuerySet[Any, Row]"]) -> None:
        self.build = build
        self.plans: dict[str, _Plan] = {}

    def __call__(self, *arguments: object) -> list[Row]:
        connection = database()
        plan = self.plans.get(connection.vendor) or self.plans.setdefault(connection.vendor, self._plan(len(arguments)))
        values = [
            plan.fields[each.position].get_db_prep_value(arguments[each.position], connection)
            if isinstance(each, _Argument)
            else each
            for each in plan.parameters
        ]
        rows = connection.run(plan.sql, values)
        if plan.converters:
            rows = plan.compiler.apply_converters(rows, plan.converters)
        return list(map(plan.build_row, rows))

    def first(self, *arguments: object) -> Row | None:
        return next(iter(self(*arguments)), None)

    def _plan(self, count: int) -> _Plan:
        queryset: Any = self.build(*map(_Argument, range(count)))
        compiler = queryset.query.get_compiler("default")
        sql, parameters = compiler.as_sql()
        fields = {
            lookup.rhs.position: lookup.lhs.output_field
            for lookup in queryset.query.where.leaves()
            if isinstance(getattr(lookup, "rhs", None), _Argument)
        }
        converters = compiler.get_converters([column[0] for column in compiler.select])
        return _Plan(sql, list(parameters), fields, compiler, converters, _row_builder(queryset, compiler))


def _row_builder(queryset: Any, compiler: Any) -> Callable[[Any], Any]:
    if queryset._iterable_class is query.FlatValuesListIterable:
        return lambda row: row[0]
    if queryset._iterable_class is query.ValuesListIterable:
        return tuple
    return _instance_builder(compiler.klass_info, compiler.select)


def _instance_builder(info: dict[str, Any], select: list[Any]) -> Callable[[Any], Any]:
    """Fills instances in directly. `Model.__init__` would take longer than the query, to send signals nobody hears."""
    model, columns = info["model"], info["select_fields"]
    names, own = [select[column][0].target.attname for column in columns], itemgetter(*columns)
    key = columns[names.index(model._meta.pk.attname)]
    related = [(each["local_setter"], _instance_builder(each, select)) for each in info.get("related_klass_infos", ())]

    def build(row: Any) -> Any:
        if row[key] is None:
            return None
        instance, state = model.__new__(model), ModelState()
        state.adding, state.db = False, "default"
        instance.__dict__.update(zip(names, own(row), strict=True), _state=state)
        for attach, build_related in related:
            attach(instance, build_related(row))
        return instance

    return build


@cache
def _inserting(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {meta.db_table} ({columns}) VALUES ({slots})", fields


def insert(row: M) -> M:
    """`row.save()` for a new row, without signals."""
    _insert(row, "")
    return row


def insert_if_new(row: Model) -> bool:
    """False if a unique constraint shows that it is stored already."""
    return _insert(row, "ON CONFLICT DO NOTHING")


def _insert(row: Model, on_conflict: str) -> bool:
    connection, (sql, fields) = database(), _inserting(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.writing():
        stored = connection.run(f'{sql} {on_conflict} RETURNING "{row._meta.pk.column}"', values)
    if stored:
        row.pk = row.pk or stored[0][0]
        row._state.adding, row._state.db = False, "default"
    return bool(stored)


def update(row: Model, only_while: dict[str, tuple[object, ...]] | None = None, /, **values: object) -> bool:
    """Writes these fields alone, if the stored row has one of the given values in each field of `only_while`."""
    connection, meta = database(), row._meta
    conditions = {meta.pk.name: (row.pk,), **(only_while or {})}
    changes = ", ".join(f'"{_field(row, name).column}" = %s' for name in values)
    where = " AND ".join(
        f'"{_field(row, name).column}" IN ({", ".join(["%s"] * len(allowed))})' for name, allowed in conditions.items()
    )
    given = [*values.items(), *((name, value) for name, allowed in conditions.items() for value in allowed)]
    stored = [_stored(_field(row, name), value, connection) for name, value in given]
    with connection.writing():
        written = bool(connection.run(f"UPDATE {meta.db_table} SET {changes} WHERE {where} RETURNING 1", stored))
    for name, value in values.items() if written else ():
        setattr(row, name, value)
    return written


def _field(row: Model, name: str) -> Any:
    return row._meta.get_field(name)


def _stored(field: Any, value: object, connection: BaseDatabaseWrapper) -> Any:
    return field.get_db_prep_save(value.pk if isinstance(value, Model) else value, connection)


def lock(model: type[Model], pk: object) -> None:
    """Holds a row until the transaction ends. Read it afterwards: a locking join would return stale neighbours."""
    _lock(model, "%s", pk)


def lock_parent(model: type[Model], pk: object, name: str) -> None:
    """Holds the row that this one's foreign key `name` points at."""
    key: Any = model._meta.get_field(name)
    _lock(key.related_model, f"(SELECT {key.column} FROM {model._meta.db_table} WHERE id = %s)", pk)


def _lock(model: type[Model], which: str, pk: object) -> None:
    connection = database()
    if connection.features.has_select_for_update:  # SQLite's transactions already exclude each other
        connection.run(f"SELECT 1 FROM {model._meta.db_table} WHERE id = {which} FOR NO KEY UPDATE", [pk])
