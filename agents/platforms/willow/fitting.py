"""Material that may be more than a model can read at once."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from pydantic import BaseModel

SMALLEST_WINDOW = 2048


@runtime_checkable
class Divisible(Protocol):
    """`room` is in tokens."""

    # Whether the model is to merge what it made of the parts. Otherwise the results follow each other.
    merges_parts: bool

    @property
    def is_growing(self) -> bool:
        """Whether more is still being added at its end."""

    def as_blocks(self) -> tuple[list[str], str]:
        """All of it: blocks that later turns will begin with too, so that a vendor can cache them, and the rest."""

    def excerpt(self, question: str, room: int) -> str: ...

    def parts(self, room: int) -> list[str]: ...

    def objection(self, output: BaseModel) -> str | None:
        """Why what a model made of it is worthless, if it is."""


def tokens(text: str) -> int:
    """An estimate on the high side, as each vendor counts in its own way."""
    return -(-len(text.encode()) // 3)


def joined(outputs: Sequence[BaseModel]) -> BaseModel:
    """One structure from several: lists and sentences follow each other, and of a label the first counts."""
    fields: dict[str, object] = {}
    for name, last in outputs[-1]:
        values = [getattr(output, name) for output in outputs]
        if isinstance(last, list):
            fields[name] = [item for value in values for item in value]
        elif isinstance(last, str) and last.endswith((".", "。")):
            fields[name] = " ".join(dict.fromkeys(values))
        else:
            fields[name] = values[0]
    return outputs[-1].model_copy(update=fields)
