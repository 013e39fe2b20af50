"""What a connection pooler or a rolling upgrade does to a process on PostgreSQL."""

from contextlib import suppress

import pytest
from django.db import DatabaseError, transaction

from willow.database.connection import execute
from willow.server import migrate


def test_the_schema_lock_does_not_depend_on_the_server_connection_that_a_statement_gets(database):
    held = """SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
    with migrate.schema_lock():
        execute("SELECT pg_advisory_unlock_all()")  # as when a pooler hands over another one
        assert execute(held) == [(1,)]
    assert execute(held) == [(0,)]


@pytest.fixture
def change_columns(database):
    def change():
        execute("ALTER TABLE changing ALTER name TYPE varchar(20), ALTER number TYPE int USING number::int")

    execute("CREATE TABLE changing (name varchar(10), number text)")
    execute("INSERT INTO changing VALUES ('a', '1')")
    yield change
    execute("DROP TABLE changing")


@pytest.mark.parametrize(
    "sql", ["SELECT name FROM changing WHERE '1' = %s", "SELECT 'a' FROM changing WHERE number = %s"]
)
def test_a_statement_still_runs_after_a_migration_has_changed_a_columns_type(change_columns, sql):
    assert execute(sql, ["1"]) == [("a",)]
    change_columns()
    assert execute(sql, ["1"]) == [("a",)]


def test_a_changed_column_fails_one_transaction_and_not_one_for_each_statement(change_columns):
    def read():
        with transaction.atomic():
            return [execute(f"SELECT name FROM changing LIMIT {limit}") for limit in (1, 2, 3)]

    read()
    change_columns()
    with suppress(DatabaseError):
        read()
    assert read() == [[("a",)]] * 3
