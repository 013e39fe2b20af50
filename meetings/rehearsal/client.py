"""Plays a rehearsal on a running server."""

import time
from collections.abc import Iterator
from dataclasses import asdict
from urllib.parse import quote

from meetings.rehearsal.api import MAX_CUES, RehearsalOut
from meetings.transcript.files import Cue
from willow.api.client import call
from willow.errors import Conflict, Refusal

# Longer than any turn may take, so it passes only when the server has no workers.
PATIENCE_SECONDS = 20 * 60
# Keeps a request under the server's limit on a body.
BATCH_CHARS = 100_000


def agent_name(slug: str) -> str:
    return str(call("GET", f"/agents/{quote(slug, safe='')}")["name"])


def play(slug: str, cues: list[Cue]) -> RehearsalOut:
    rehearsal = _settled(call("POST", "/rehearsals", {"agent": slug}))
    path = f"/rehearsals/{rehearsal.id}"
    try:
        for batch in _batches(cues):
            _settled(call("POST", f"{path}/cues", {"cues": list(map(asdict, batch))}))
        call("POST", f"{path}/end")
    except Conflict:
        pass  # the room told it to leave
    return _settled(call("GET", path))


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
        shown = call("GET", f"/rehearsals/{rehearsal.id}")
    return rehearsal
