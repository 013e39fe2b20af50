"""Lets hundreds of threads share a few connections, and keeps all but a few of them off the processor."""

from contextlib import AbstractContextManager, nullcontext

from django.db.backends.base.base import BaseDatabaseWrapper

from willow.backends.lanes import Lane

# A job that waits on the network without stepping aside slows its queue, but cannot stop it.
LANE_PATIENCE_SECONDS = 10


class Sharing(BaseDatabaseWrapper):
    # Set while this thread runs a job. It takes a place in the lane to use the database, and gives that up before
    # anything slow, so a backlog in one queue leaves connections and the interpreter free for the others.
    lane: Lane | None = None
    owner = ""
    _in_lane = False

    def ensure_connection(self) -> None:
        if self.connection is None:
            if self.lane and not self._in_lane:
                self._in_lane = self.lane.enter(self.owner, LANE_PATIENCE_SECONDS)
            super().ensure_connection()

    def step_aside(self) -> None:
        if self.in_atomic_block:
            return
        if self.connection is not None:
            self._hand_back()
        if self.lane and self._in_lane:
            self._in_lane = False
            self.lane.leave()

    def _hand_back(self) -> None:
        self.close()

    def writing(self) -> AbstractContextManager[object]:
        """Around one statement that writes."""
        return nullcontext()
