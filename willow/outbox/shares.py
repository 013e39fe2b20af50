"""Keeps one organization's slow harness or receiver from taking every thread of a queue."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice


class Crowded(Exception):
    """The owner has its share already. The job is run again, without a thread meanwhile, when one of them ends."""


class Shares:
    """An owner may hold as many threads as it leaves free: the first takes at most half, the next a quarter."""

    def __init__(self, threads: int) -> None:
        self._free = threads
        self._held: Counter[object] = Counter()
        self._turned_away: defaultdict[object, dict[str, Callable[[], None]]] = defaultdict(dict)
        self._lock = threading.Lock()

    @contextmanager
    def take(self, owner: object, key: str, wake: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            if self._held[owner] and self._held[owner] >= self._free:
                self._turned_away[owner][key] = wake  # once, however often it comes back
                raise Crowded
            self._turned_away[owner].pop(key, None)
            self._held[owner] += 1
            self._free -= 1
        try:
            yield
        finally:
            with self._lock:
                self._held[owner] -= 1
                self._free += 1
                waiting = self._turned_away[owner]
                # The last one out wakes them all, since some may have been taken care of meanwhile.
                woken = [waiting.pop(each) for each in list(islice(waiting, 1 if self._held[owner] else None))]
            for each in woken:
                each()
