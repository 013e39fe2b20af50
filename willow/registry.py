from collections.abc import Iterator
from typing import Protocol

from willow.errors import NotFound


class Named(Protocol):
    @property
    def name(self) -> str: ...


class Registry[T: Named]:
    """The implementations of one seam. Apps add theirs in `ready()`, so a lower app never names a higher one."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self._entries: dict[str, T] = {}

    def add(self, *entries: T) -> None:
        """A later entry replaces an earlier one of the same name."""
        self._entries.update({entry.name: entry for entry in entries})

    def __getitem__(self, name: str) -> T:
        if name not in self._entries:
            raise NotFound(f"There is no such {self.noun}. Choose from: {', '.join(self._entries)}.")
        return self._entries[name]

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[T]:
        return iter(self._entries.values())
