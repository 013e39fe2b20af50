import threading
from collections import deque


class Lane:
    """A few places, given to the waiting owners in turn, so that one owner's flood does not queue ahead of another."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._waiting: dict[object, deque[threading.Event]] = {}
        self._lock = threading.Lock()

    def enter(self, owner: object, timeout: float) -> bool:
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            called = threading.Event()
            self._waiting.setdefault(owner, deque()).append(called)
        called.wait(timeout)
        with self._lock:
            if not called.is_set():
                self._waiting[owner].remove(called)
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
            line.popleft().set()
            if line:
                self._waiting[owner] = line  # to the back
