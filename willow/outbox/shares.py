"""Keeps one organization's slow harness or receiver from taking every thread of a worker."""

import threading
from collections import Counter, defaultdict
from collections.abc import Hashable


class Shares:
    """An owner may hold as many threads as it leaves free: the first takes at most half, the next a quarter."""

    def __init__(self, threads: int) -> None:
        self._free = threads
        self._held: Counter[Hashable] = Counter()
        self._waiting: defaultdict[Hashable, dict[str, None]] = defaultdict(dict)
        self._lock = threading.Lock()

    def take(self, owner: Hashable, job: str) -> bool:
        """False if the owner has its share. The job then waits, without a thread, for one of the owner's own."""
        with self._lock:
            if self._held[owner] and self._held[owner] >= self._free:
                self._waiting[owner][job] = None  # once, however often it is woken
                return False
            self._held[owner] += 1
            self._free -= 1
            return True

    def pass_on(self, owner: Hashable) -> str | None:
        """The owner's next job for this thread. With none, the thread is free again."""
        with self._lock:
            waiting = self._waiting[owner]
            # While the worker is full its last thread goes on alone, which leaves the others to other owners.
            if waiting and (self._free > 0 or self._held[owner] == 1):
                del waiting[job := next(iter(waiting))]
                return job
            self._held[owner] -= 1
            self._free += 1
            if not self._held[owner]:
                del self._held[owner], self._waiting[owner]
            return None
