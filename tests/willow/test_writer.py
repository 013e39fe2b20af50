"""Statements that wait together for SQLite's writer share a commit, and nothing else."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import IntegrityError, connection

from tests.process import eventually
from willow.database import writer
from willow.database.connection import execute, release_connection
from willow.models import Mark

ADD = "INSERT INTO willow_mark (name, at) VALUES (%s, '2027-01-01') RETURNING name"


def add(name):
    try:
        return execute(ADD, [name])
    except IntegrityError:
        return "refused"
    finally:
        release_connection()


def in_a_crowd(names, each=add):
    with ThreadPoolExecutor(len(names)) as threads, writer.writing():
        futures = [threads.submit(each, name) for name in names]
        eventually(lambda: len(writer._gathering.statements) == len(names))
    return [future.result() for future in futures]


@pytest.mark.parametrize("seed", range(5))
def test_each_gets_its_own_result_and_one_that_fails_spoils_no_other(database, seed):
    chance = random.Random(seed)
    names = [f"n{chance.randrange(10**seed * 8)}" for _ in range(12)]
    results = in_a_crowd(names)
    assert all(result in ([(name,)], "refused") for name, result in zip(names, results, strict=True))
    stored = sorted(result[0][0] for result in results if result != "refused")
    assert stored == sorted(set(names)) == sorted(Mark.objects.values_list("name", flat=True))


def test_they_share_a_commit_and_none_returns_before_it(database):
    def add_and_count(name):
        add(name)
        with closing(sqlite3.connect(connection.settings_dict["NAME"])) as another:
            return {name for (name,) in another.execute("SELECT name FROM willow_mark")}

    names = [f"n{number}" for number in range(12)]
    assert in_a_crowd(names, add_and_count) == [set(names)] * len(names)
