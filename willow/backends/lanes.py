import threading
import time
from bisect import insort
from operator import itemgetter

# Places passed on each second.
SLOWEST = 1


class Lane:
    """A few places, given to the waiting owners in turn, so that one owner's flood does not queue ahead of another."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: dict[object, list[tuple[float, threading.Event]]] = {}
        self._passed_on = 0
        self._lock = threading.Lock()

    @property
    def waiting(self) -> int:
        with self._lock:
            return sum(map(len, self._waiting.values()))

    def enter(self, owner: object, patience: float, began: float = 0) -> bool:
        """False once the line has all but stood still for `patience` seconds. A long one that moves is waited out.

        Of one owner's work, what `began` first goes first, so that a backlog finishes answers before it starts more.
        """
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            ticket = (began or time.monotonic(), called := threading.Event())
            insort(self._waiting.setdefault(owner, []), ticket, key=itemgetter(0))
        while True:
            before = self._passed_on
            if called.wait(patience) or self._passed_on - before < SLOWEST * patience:
                break
        with self._lock:
            if not called.is_set():
                self._waiting[owner].remove(ticket)
                if not self._waiting[owner]:
                    del self._waiting[owner]
        return called.is_set()

    def leave(self) -> None:
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            owner = next(iter(self._waiting))
            line = self._waiting.pop(owner)
            line.pop(0)[1].set()
            self._passed_on += 1
            if line:
                self._waiting[owner] = line  # to the back
