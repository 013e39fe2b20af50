"""SQLite has one writer. Threads queue for it, and single statements that wait together share one commit."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import connections, transaction

type Rows = list[tuple[Any, ...]]

_writer = threading.Lock()
_is_writer = ContextVar("is_writer", default=False)


def is_sqlite() -> bool:
    return "sqlite" in str(settings.DATABASES["default"]["ENGINE"])


def _must_queue() -> bool:
    return is_sqlite() and not _is_writer.get() and not connections["default"].in_atomic_block


@contextmanager
def writing() -> Iterator[None]:
    """SQLite's own waiting is a sleep that grows to 100 ms, which starves the unlucky.

    This is only a courtesy: SQLite's own lock is what keeps writers apart, across processes too.
    """
    if not _must_queue():
        yield
        return
    held = _writer.acquire(timeout=5)
    try:
        with _is_writer.set(True):
            yield
    finally:
        if held:
            _writer.release()


class _Group:
    def __init__(self) -> None:
        self.statements: list[Callable[[], Rows]] = []
        self.results: list[Rows] = []
        self.is_over = threading.Event()


_gathering, _joining = _Group(), threading.Lock()


def write(statement: Callable[[], Rows]) -> Rows:
    """Returns once it is committed. It may run on another thread, so it must be nothing but SQL."""
    if not _must_queue():
        return statement()
    with _joining:
        group, place = _gathering, len(_gathering.statements)
        group.statements.append(statement)
    if place == 0:  # the first waits for the writer on behalf of all who come meanwhile
        with writing():
            _start_next_group()
            if len(group.statements) == 1:
                return statement()
            _commit(group)
    group.is_over.wait()
    if group.results:
        return group.results[place]
    with writing():  # nothing was stored, and alone each gets its own result or its own error
        return statement()


def _start_next_group() -> None:
    global _gathering
    with _joining:
        _gathering = _Group()


def _commit(group: _Group) -> None:
    try:
        with suppress(Exception):
            with transaction.atomic():  # noqa: TID251  each statement checks its own lease
                results = [statement() for statement in group.statements]
            group.results = results
    finally:
        group.is_over.set()
