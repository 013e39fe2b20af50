"""Plays a rehearsal on a running server."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

import orjson
from django.conf import settings

from meetings.rehearsal.api import MAX_CUES, RehearsalOut
from meetings.transcript.files import Cue
from willow.errors import Conflict, Refusal
from willow.net import http_client
from willow.settings import environment

# Longer than any turn may take, so it passes only when the server has no workers.
PATIENCE_SECONDS = 20 * 60
# Keeps a request under the server's limit on a body.
BATCH_CHARS = 100_000


def agent_name(slug: str) -> str:
    return str(_call("GET", f"/agents/{quote(slug, safe='')}")["name"])


def play(slug: str, cues: list[Cue]) -> RehearsalOut:
    rehearsal = _settled(_call("POST", "/rehearsals", {"agent": slug}))
    path = f"/rehearsals/{rehearsal.id}"
    try:
        for batch in _batches(cues):
            _settled(_call("POST", f"{path}/cues", {"cues": list(map(asdict, batch))}))
        _call("POST", f"{path}/end")
    except Conflict:
        pass  # the room told it to leave
    return _settled(_call("GET", path))


def _batches(cues: list[Cue]) -> Iterator[list[Cue]]:
    """A chat message ends its batch, so that it is answered from what had been said by then."""
    batch: list[Cue] = []
    for cue in cues:
        batch.append(cue)
        if cue.is_chat or len(batch) == MAX_CUES or sum(len(each.text) for each in batch) > BATCH_CHARS:
            yield batch
            batch = []
    if batch:
        yield batch


def _settled(shown: object) -> RehearsalOut:
    began = time.monotonic()
    while (rehearsal := RehearsalOut.model_validate(shown)).busy:
        if (waited := time.monotonic() - began) > PATIENCE_SECONDS:
            raise Refusal("The rehearsal is not moving. Check that the server's workers are running.")
        time.sleep(min(0.02 + waited / 5, 1))
        shown = _call("GET", f"/rehearsals/{rehearsal.id}")
    return rehearsal


def _call(method: str, path: str, body: object = None) -> Any:
    if not (key := environment.text("WILLOW_API_KEY")):
        raise Refusal("Set WILLOW_API_KEY to your API key, and WILLOW_BASE_URL to the server's address.")
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    url, content = f"{settings.BASE_URL}/api/v1{path}", None if body is None else orjson.dumps(body)
    try:
        answer = http_client.send(method, url, trusted=True, body=content, headers=headers, timeout=60, max_bytes=2**26)
    except http_client.Unanswered as why:
        raise Refusal(f"Willow at {settings.BASE_URL} failed: {why}. Check WILLOW_BASE_URL.") from None
    if answer.status == 429:
        time.sleep(answer.retry_after or 1)
        return _call(method, path, body)
    if not isinstance(shown := answer.json(), dict):
        raise Refusal(f"{settings.BASE_URL} answered {answer.status}, and not as Willow does. Check WILLOW_BASE_URL.")
    if not answer.ok:
        raise (Conflict if answer.status == 409 else Refusal)(shown.get("detail", f"Willow answered {answer.status}."))
    return shown
