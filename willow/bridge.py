"""`willow bridge`: a client of a running server. It loads neither Django nor a database, so it starts at once."""

import argparse
import json
import os
import re
import sys
import time
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from willow.terminal import printable

MAX_PAUSE_SECONDS = 2
# How long it tries to attach for the first time. After a break it tries for ever.
PATIENCE_SECONDS = 10
PASSING = (408, 429, 500, 502, 503, 504)

type Event = dict[str, Any]


class Away(Exception):
    """The server cannot be reached just now."""


class Printed:
    """What has been printed, by this run or an earlier one."""

    def __init__(self) -> None:
        self.events: dict[tuple[object, ...], Event] = {}

    @staticmethod
    def _identity(event: Event) -> tuple[object, ...]:
        """A caption that has grown keeps its id, and is printed again."""
        return event["id"], event.get("meeting_id") if event["type"] == "end" else event.get("to_ms")

    def add(self, event: Event) -> bool:
        """False if it is there already."""
        return self.events.setdefault(self._identity(event), event) is event

    def has_ended(self, meeting_id: str | None) -> bool:
        return ("end", meeting_id) in self.events

    def unfinished(self) -> str | None:
        """The meeting that an earlier run was following when it stopped."""
        meeting_id = next(reversed(self.events.values()), {}).get("meeting_id")
        return None if self.has_ended(meeting_id) else meeting_id

    def without_rewrites(self, whole: list[Event]) -> list[Event]:
        """The final transcript may put words that were printed in a new line, under another speaker or time."""
        ids, meeting_id = {event["id"] for event in whole}, whole[0]["meeting_id"] if whole else None
        had = [
            each for each in self.events.values() if each["type"] == "segment" and each.get("meeting_id") == meeting_id
        ]
        replaced, kept = "".join(_words(each["text"]) for each in had if each["id"] not in ids), []
        for event in whole:
            is_new = event["type"] == "segment" and self._identity(event) not in self.events
            if is_new and (words := _words(event["text"])) and words in replaced:
                replaced = replaced.replace(words, "|", 1)
            else:
                kept.append(event)
        return kept


def _words(text: str) -> str:
    return "".join(f" {word} " for word in re.findall(r"\w+", text.casefold()))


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
            tail(options.meeting, _printed_in(options.resume) if options.resume else Printed())
        elif not (options.id.isascii() and options.id.isdecimal()):
            raise SystemExit(f"ID is the number in an `ask` or an `agent` line, not {options.id!r}.")
        else:
            _post(f"/bridge/requests/{options.id}/answer", {"text": _read(options.text)})
    except Away as why:
        raise SystemExit(str(why)) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except BrokenPipeError:
        os._exit(0)  # whoever was reading has had enough, and a last flush would only fail again


def tail(meeting_id: str | None, printed: Printed) -> None:
    give_up_at, pause = time.monotonic() + PATIENCE_SECONDS, 0.1
    meeting_id = meeting_id or printed.unfinished()
    while True:
        try:
            stream = _post("/bridge", {"meeting_id": meeting_id})
            if printed.has_ended(meeting_id := stream["meeting_id"]):
                return
            events = _events(stream["stream_url"])
            for ready in islice(events, 1):
                give_up_at, pause = float("inf"), 0.1
                print(f"Attached to meeting {meeting_id}.", file=sys.stderr)
                for event in printed.without_rewrites(list(events)) if ready.get("over") else events:
                    if printed.add(event):
                        line = json.dumps(event, ensure_ascii=False, separators=(",", ":"))
                        sys.stdout.buffer.write(f"{printable(line)}\n".encode(errors="backslashreplace"))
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


def _events(url: str) -> Iterator[Event]:
    from websockets import WebSocketException
    from websockets.sync.client import connect

    try:
        with connect(url, additional_headers={"Authorization": _authorization()}, max_size=None) as connection:
            for event in map(json.loads, connection):
                if event["type"] == "error":
                    raise SystemExit(printable(event["error"]))
                yield event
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
    try:
        request = urllib.request.Request(f"{base}/api/v1{path}", json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        request.add_unredirected_header("Authorization", _authorization())
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return json.loads(response.read() or "{}")
        except HTTPError as refusal:
            if refusal.code in PASSING:
                raise
            raise SystemExit(printable(str(json.load(refusal)["detail"]))) from None
    except (OSError, HTTPException) as error:
        raise Away(f"Willow at {base} failed: {getattr(error, 'reason', error)}.") from None
    except ValueError, KeyError:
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


def _printed_in(path: Path) -> Printed:
    printed = Printed()
    try:
        text = path.read_text("utf-8-sig") if path.exists() else ""
        *lines, torn = text.split("\n")
        for line in lines:
            if line.startswith("{"):
                printed.add(json.loads(line))
    except OSError, ValueError, KeyError, TypeError:
        raise SystemExit(f"{path} does not hold the output of `willow bridge tail`, in UTF-8.") from None
    if torn:
        raise SystemExit(f"The last line of {path} is unfinished. Delete that line, and it will be printed again.")
    return printed
