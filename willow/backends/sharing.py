"""Lets hundreds of threads share a few connections, and keeps all but a few of them off the processor."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

from willow.backends.lanes import Lane

# A job that waits on the network without stepping aside slows its queue, but cannot stop it.
LANE_PATIENCE_SECONDS = 10


class Sharing(BaseDatabaseWrapper):
    # Set while this thread runs a job. It takes a place in the lane to use the database, and gives that up before
    # anything slow, so a backlog in one queue leaves connections and the interpreter free for the others.
    lane: Lane | None = None
    queue = owner = ""
    began = 0.0
    _in_lane = False
    # A wake-up that this thread holds back, in the hope of doing that job itself.
    before_waiting: "partial[None] | None" = None

    def ensure_connection(self) -> None:
        if self.connection is None:
            self.take_place()
            super().ensure_connection()

    def take_place(self) -> None:
        if self.lane and not self._in_lane and not self.in_atomic_block:
            self._in_lane = self.lane.enter(self.owner, LANE_PATIENCE_SECONDS, self.began)

    def run(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        """Runs a statement that will be run again, so the work of reading and planning it is kept."""
        self.ensure_connection()
        return self._prepare_cursor(self._cursor_for(sql)).execute(sql, values)  # type: ignore[attr-defined, no-any-return]

    def _cursor_for(self, sql: str) -> Any:
        """Its `execute` returns the rows."""
        raise NotImplementedError

    def step_aside(self) -> None:
        if self.in_atomic_block:
            return
        if self.connection is not None:
            self._hand_back()
        if self.lane and self._in_lane:
            self._in_lane = False
            self.lane.leave()
        if held_back := self.before_waiting:
            self.before_waiting = None
            held_back()

    def _hand_back(self) -> None:
        self.close()

    def writing(self) -> AbstractContextManager[object]:
        """Around one statement that writes."""
        return nullcontext()
