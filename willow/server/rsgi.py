"""What granian serves. A request gets a web thread only once all of it has arrived, so a slow sender holds none.

Under WSGI the thread itself would wait for the body, and nothing could end that wait.
"""

import asyncio
import io
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

import orjson
from django.conf import settings
from granian.rsgi import RSGIProtocolClosed, RSGIReadError, Scope

from willow import wsgi
from willow.errors import Refusal
from willow.net import web_threads
from willow.net.http_server import CutShort, limit_at

BODY_SECONDS = 120
# Bodies wait in memory, which anyone could fill. Those as small as a chat message are taken regardless.
HELD_BYTES = 256 * 2**20
SMALL_BYTES = 64 * 2**10
# A larger download waits on the disk, and is sent a piece at a time.
PIECE_BYTES = 2**20

type Response = tuple[int, list[tuple[str, str]], bytes | IO[bytes]]

_threads = ThreadPoolExecutor(web_threads.KEPT_FREE + web_threads.MAY_WAIT, "willow-web")
_held = 0


class TooSlow(Refusal):
    status = 408


async def application(scope: Scope, protocol: Any) -> None:
    global _held
    environ = _environ(scope)
    body = environ["wsgi.input"] = io.BytesIO()
    size = 0
    try:
        async with asyncio.timeout(BODY_SECONDS):
            stated = int(environ.get("CONTENT_LENGTH", 0))
            reader, ended = protocol.reader(), scope.method == "GET" and not stated
            # Past its limit the rest is left unread, and the view refuses it in its own words.
            while not ended and _within_limit(max(stated, size), scope.path):
                chunk, ended = await reader.read()
                size, _held = size + body.write(chunk), _held + len(chunk)
                ended |= 0 < stated == size
                if size > SMALL_BYTES and _held > HELD_BYTES:
                    raise web_threads.Busy("Too many large requests are arriving. Send it again in a moment.")
    except TimeoutError:
        response = _refuse(TooSlow(f"The request did not arrive within {BODY_SECONDS} seconds. Send it again."))
    except RSGIReadError, RSGIProtocolClosed:
        response = _refuse(CutShort())
    except Refusal as refusal:
        response = _refuse(refusal)
    else:
        body.seek(0)
        environ["CONTENT_LENGTH"] = str(max(stated, size))  # Django would read nothing of a chunked request
        response = await asyncio.get_running_loop().run_in_executor(_threads, _respond, environ)
    finally:
        _held -= size
    await _send(protocol, *response)


async def _send(protocol: Any, status: int, headers: list[tuple[str, str]], body: bytes | IO[bytes]) -> None:
    if isinstance(body, bytes):
        protocol.write_bytes(status, headers, body)
        return
    with body, suppress(RSGIProtocolClosed):
        writer = protocol.writer(status, headers)
        while piece := body.read(PIECE_BYTES):
            await writer.write_bytes(piece)


def _within_limit(size: int, path: str) -> bool:
    return bool(size <= settings.LIMIT_BODY_BYTES or size <= limit_at(path))


def _environ(scope: Scope) -> dict[str, Any]:
    host, _, port = scope.server.rpartition(":")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": scope.method,
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.url_scheme": scope.scheme,
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope.headers.items():
        if "_" in name:  # it would pass for the header with hyphens, which a proxy may vouch for
            continue
        key = name.upper().replace("-", "_")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        environ[key] = f"{environ[key]}{'; ' if name == 'cookie' else ','}{value}" if key in environ else value
    if scope.authority:
        environ.setdefault("HTTP_HOST", scope.authority)
    return environ


def _respond(environ: dict[str, Any]) -> Response:
    started: list[Any] = []
    response: Any = wsgi.application(environ, lambda *head: started.extend(head))
    try:
        is_large = response.streaming and int(response.get("Content-Length", 0)) > PIECE_BYTES
        return int(started[0][:3]), started[1], _on_disk(response) if is_large else b"".join(response)
    finally:
        response.close()  # on this thread, whose database connection it hands back


def _on_disk(pieces: Iterable[bytes]) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115  `_send` closes it
    file.writelines(pieces)
    file.seek(0)
    return file


def _refuse(refusal: Refusal) -> Response:
    headers = [("Content-Type", "application/json"), ("Connection", "close")]
    return refusal.status, headers, orjson.dumps({"detail": str(refusal)})
