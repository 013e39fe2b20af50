from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from pydantic import BaseModel, Field

from willow.errors import Refusal
from willow.text import Text


class Paging(BaseModel):
    cursor: Text | None = Field(None, max_length=100, description="`next_cursor` of the page before")
    limit: int = Field(100, ge=1, le=500)


class Page[Item](BaseModel):
    items: list[Item]
    next_cursor: str | None = None


def page[Row: Model, Item](
    rows: QuerySet[Row], paging: Paging, show: Callable[[Row], Item], order: str = "pk"
) -> Page[Item]:
    """Pages by position rather than offset, so a late page costs no more than the first."""
    field, descending = order.lstrip("-"), order.startswith("-")
    rows = rows.order_by(order, "-pk" if descending else "pk")
    if paging.cursor:
        value, _, pk = paging.cursor.replace(" ", "+").partition("_")
        past = "lt" if descending else "gt"
        ties: dict[str, Any] = {field: value, f"pk__{past}": pk}
        try:
            rows = rows.filter(Q(**{f"{field}__{past}": value}) | Q(**ties))
        except ValidationError, ValueError:
            raise Refusal("cursor: must be the `next_cursor` of the page before") from None
    found = list(rows[: paging.limit + 1])
    cursor = None
    if len(found) > paging.limit:
        last = found[paging.limit - 1]
        position = getattr(last, field)
        cursor = f"{position.isoformat() if hasattr(position, 'isoformat') else position}_{last.pk}"
    return Page(items=[show(row) for row in found[: paging.limit]], next_cursor=cursor)
