"""Reading a provider's JSON, in which nearly every field may be null, absent or of another type."""

import json
import re
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from willow.net.http_server import Malformed
from willow.text import storable

METADATA_KEY = "willow_bot"


def loaded(body: bytes) -> Any:
    """None if it is not JSON. Unlike orjson, this reads half an emoji, which must not cost all that came with it."""
    try:
        return json.loads(body.decode(errors="replace"), parse_int=lambda digits: int(digits[:30]))
    except ValueError, RecursionError:
        return None


def payload_of(body: bytes) -> dict[str, Any]:
    if not isinstance(payload := loaded(body), dict):
        raise Malformed("The body must be a JSON object.")
    return payload


def dig(value: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: object, limit: int | None = None) -> str:
    return storable(str(value))[:limit] if isinstance(value, (str, int)) else ""


def code(value: object) -> str:
    """Safe to show to a member."""
    return re.sub(r"[^\w.-]", "", text(value, 100))


def moment(value: object) -> datetime | None:
    try:
        found = datetime.fromisoformat(text(value))
    except ValueError:
        return None
    return found.replace(tzinfo=found.tzinfo or UTC) if 2000 < found.year < 3000 else None


def bot_id(metadata: object) -> UUID | None:
    try:
        return UUID(text(dig(metadata, METADATA_KEY)))
    except ValueError:
        return None
