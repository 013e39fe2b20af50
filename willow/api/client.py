"""Calls the API of a running server, for the commands that are its clients."""

import time
from typing import Any

import orjson
from django.conf import settings

from willow.errors import Conflict, Refusal
from willow.net import http_client
from willow.settings import environment


class Unreachable(Refusal):
    """No call can succeed, whatever it asks."""


def call(method: str, path: str, body: object = None) -> Any:
    """Bytes are sent as they are, and anything else as JSON."""
    if not (key := environment.text("WILLOW_API_KEY")):
        raise Unreachable("Set WILLOW_API_KEY to your API key, and WILLOW_BASE_URL to the server's address.")
    kind = "application/octet-stream" if isinstance(body, bytes) else "application/json"
    headers, url = {"Authorization": f"Bearer {key}", "Content-Type": kind}, f"{settings.BASE_URL}/api/v1{path}"
    content = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
    try:
        answer = http_client.send(method, url, trusted=True, body=content, headers=headers, timeout=60, max_bytes=2**26)
    except http_client.Unanswered as why:
        raise Unreachable(f"Willow at {settings.BASE_URL} failed: {why}. Check WILLOW_BASE_URL.") from None
    if answer.status == 429:
        time.sleep(answer.retry_after or 1)
        return call(method, path, body)
    if not isinstance(shown := answer.json(), dict):
        raise Refusal(f"{settings.BASE_URL} answered {answer.status}, and not as Willow does. Check WILLOW_BASE_URL.")
    if not answer.ok:
        refusal = {401: Unreachable, 409: Conflict}.get(answer.status, Refusal)
        raise refusal(shown.get("detail", f"Willow answered {answer.status}."))
    return shown
