"""One query for many watchers."""

from collections.abc import Collection
from typing import Any

from willow.database.connection import select


def by_id(sql: str, ids: Collection[str], *before: object) -> dict[str, tuple[Any, ...]]:
    """`{ids}` in the query stands for the list, and its first column is one of them. UUIDs come and go as hex."""
    found = select(sql.format(ids=", ".join(["%s"] * len(ids))), [*before, *ids])
    return {getattr(row[0], "hex", row[0]): row[1:] for row in found}
