"""`willow bridge`: a client of a running server. It loads neither Django nor a database, so it starts at once."""

import argparse
import json
import os
import sys
import time
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

MAX_PAUSE_SECONDS = 2
# How long it tries to attach for the first time. After a break it tries for ever.
PATIENCE_SECONDS = 10
PASSING = (408, 429, 500, 502, 503, 504)


class Away(Exception):
    """The server cannot be reached just now."""


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "willow bridge",
        description="Connects an agent on this computer to a live meeting. Set WILLOW_BASE_URL and WILLOW_API_KEY.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    tailing = commands.add_parser("tail", help="print the meeting as JSON lines until it ends")
    tailing.add_argument("meeting", nargs="?", metavar="MEETING_ID", help="needed only if you are in several calls")
    tailing.add_argument("--resume", type=Path, metavar="FILE", help="skip the lines that an earlier run wrote there")
    answering = commands.add_parser("answer", help="answer an `ask` or an `agent` line")
    answering.add_argument("id", metavar="ID")
    answering.add_argument("text", metavar="TEXT|-|@file", help="an answer, a card as JSON, or PASS")
    options = parser.parse_args(arguments)
    try:
        if options.command == "tail":
            tail(options.meeting, _printed_in(options.resume) if options.resume else set())
        else:
            _post(f"/bridge/requests/{quote(options.id, safe='')}/answer", {"text": _read(options.text)})
    except Away as why:
        raise SystemExit(str(why)) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:
        os._exit(0)  # whoever was reading has had enough, and a last flush would only fail again


def tail(meeting_id: str | None, seen: set[str]) -> None:
    give_up_at, pause = time.monotonic() + PATIENCE_SECONDS, 0.1
    while True:
        try:
            stream = _post("/bridge", {"meeting_id": meeting_id})
            meeting_id = stream["meeting_id"]
            for line in _lines(stream["stream_url"]):
                event = json.loads(line)
                if event["type"] == "error":
                    raise SystemExit(event["error"])
                if event["type"] == "ready":
                    give_up_at, pause = float("inf"), 0.1
                    print(f"Attached to meeting {meeting_id}.", file=sys.stderr)
                elif _identity(event) not in seen:
                    seen.add(_identity(event))
                    sys.stdout.buffer.write(f"{line}\n".encode())
                    sys.stdout.buffer.flush()
                if event["type"] == "end":
                    return
        except Away as why:
            if time.monotonic() > give_up_at:
                raise
            if pause == 0.1 and give_up_at == float("inf"):
                print(f"{why} Trying again.", file=sys.stderr)
        time.sleep(pause)
        pause = min(2 * pause, MAX_PAUSE_SECONDS)


def _identity(event: dict[str, Any]) -> str:
    """A caption that has grown keeps its id, and is printed again."""
    return f"{event['id']} {event.get('to_ms')}"


def _lines(url: str) -> Iterator[str]:
    from websockets import WebSocketException
    from websockets.sync.client import connect

    try:
        with connect(url, additional_headers={"Authorization": _authorization()}, max_size=None) as connection:
            yield from map(str, connection)
    except (OSError, WebSocketException) as error:
        raise Away(f"The stream at {url} failed: {error}.") from None


def _authorization() -> str:
    key = os.environ.get("WILLOW_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable() and key):
        raise SystemExit("Set WILLOW_API_KEY to your API key, and WILLOW_BASE_URL to the server's address.")
    return f"Bearer {key}"


def _post(path: str, body: object) -> Any:
    base = os.environ.get("WILLOW_BASE_URL", "").strip().rstrip("/") or "http://127.0.0.1:8000"
    if not base.startswith(("http://", "https://")):
        raise SystemExit(f"WILLOW_BASE_URL must be an address such as https://willow.example, not {base!r}.")
    request = urllib.request.Request(f"{base}/api/v1{path}", json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    request.add_unredirected_header("Authorization", _authorization())
    try:
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return json.loads(response.read() or "{}")
        except HTTPError as refusal:
            if refusal.code in PASSING:
                raise
            raise SystemExit(json.load(refusal)["detail"]) from None
    except (OSError, HTTPException) as error:
        raise Away(f"Willow at {base} failed: {getattr(error, 'reason', error)}.") from None
    except (ValueError, KeyError):
        raise SystemExit(f"{base} does not answer as Willow does. Check WILLOW_BASE_URL.") from None


def _read(given: str) -> str:
    if given != "-" and not given.startswith("@"):
        return given
    try:
        return (sys.stdin.buffer.read() if given == "-" else Path(given[1:]).read_bytes()).decode("utf-8-sig")
    except OSError as error:
        raise SystemExit(
            f"Cannot read {given[1:]}: {error.strerror}. Send text that begins with @ through -."
        ) from None
    except UnicodeDecodeError:
        raise SystemExit("The answer must be UTF-8 text.") from None


def _printed_in(path: Path) -> set[str]:
    try:
        lines = path.read_bytes().splitlines() if path.exists() else []
        return {_identity(json.loads(line)) for line in lines if line.startswith(b"{")}
    except (OSError, ValueError, KeyError):
        raise SystemExit(f"{path} does not hold the output of `willow bridge tail`.") from None
