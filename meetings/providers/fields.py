"""Reading a provider's JSON, in which nearly every field may be null, absent or of another type."""

import json
import logging
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from willow.net.http_client import Answer
from willow.net.http_server import Malformed
from willow.text import storable

METADATA_KEY = "willow_bot"

log = logging.getLogger(__name__)


def loaded(body: bytes) -> Any:
    """None if it is not JSON. Unlike orjson, this reads half an emoji, which must not cost all that came with it."""
    try:
        return json.loads(body.decode(errors="replace"), parse_int=lambda digits: int(digits[:30]))
    except (ValueError, RecursionError):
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


def refused_fields(body: bytes) -> list[str]:
    """The names in a refusal such as {"chat": {"message": ["Too long"]}}. Its sentences may quote what was sent."""

    def paths(value: object, depth: int) -> Iterator[str]:
        for name, inner in value.items() if isinstance(value, dict) and depth < 6 else ():
            yield from [f"{code(name)}.{path}" for path in paths(inner, depth + 1)] or [code(name)]

    return [path for path in paths(loaded(body), 0) if path not in ("code", "detail", "error", "message")][:10]


def log_refusal(provider: str, method: str, path: str, answer: Answer) -> None:
    what = code(dig(loaded(answer.body), "code")) or "no code"
    fields = ", ".join(refused_fields(answer.body)) or "none"
    log.warning("%s refused %s %s with %d (%s); fields: %s", provider, method, path, answer.status, what, fields)
