"""The WebSocket server. A connection that only waits holds no thread and no database connection."""

import asyncio
import logging
import re
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import ClassVar
from urllib.parse import parse_qsl
from uuid import UUID
from weakref import WeakKeyDictionary

import orjson
from django.db import DatabaseError
from django.utils.module_loading import import_string
from websockets import CloseCode, ConnectionClosed, Request, Response, Subprotocol
from websockets.asyncio.server import ServerConnection, serve

from willow.database.connection import release_connection
from willow.errors import NotFound, Refusal
from willow.live import nudges
from willow.live.routes import routes

PATH = re.compile(r"/live/(?P<route>\w+)/(?P<id>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})/?(\?(?P<query>.*))?")
BEARER = "bearer."

log = logging.getLogger(__name__)
# It would report each port scan and each client that hangs up, and could quote a header.
logging.getLogger("websockets").setLevel(logging.CRITICAL)

# Few, so that however many connections wake at once, they cannot crowd out an answer to a room.
_threads = ThreadPoolExecutor(2, "willow-live")


class BadToken(Refusal):
    status = 401


class Peer:
    """Whoever is at the other end of one connection."""

    max_message_bytes: ClassVar[int] = 1024
    connection: ServerConnection

    def __init__(self, subject: UUID, token: str, query: dict[str, str]) -> None:
        """Runs off the loop, before the upgrade. Raises a Refusal to turn them away."""

    async def converse(self) -> None:
        """A Refusal ends the connection, with its reason as an `error` message."""
        raise NotImplementedError

    async def send(self, message: dict[str, object]) -> None:
        await self.connection.send(orjson.dumps(message), text=True)

    async def end_with(self, error: Exception) -> None:
        if isinstance(error, Refusal):
            await self.send({"type": "error", "error": str(error)})
            await self.connection.close(CloseCode.POLICY_VIOLATION)
        else:
            log.error("A standing connection failed", exc_info=error)
            await self.connection.close(CloseCode.INTERNAL_ERROR)


_admitted: WeakKeyDictionary[ServerConnection, Peer] = WeakKeyDictionary()


async def off_the_loop[T](work: Callable[..., T], *arguments: object) -> T:
    """For anything that uses the database."""

    def run() -> T:
        try:
            return work(*arguments)
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(_threads, run)


class News(asyncio.Event):
    async def within(self, seconds: float) -> None:
        """Returns at the next nudge, or after this long in case one was lost."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.wait()
        self.clear()


@contextmanager
def news_of(topic: str) -> Iterator[News]:
    news, loop = News(), asyncio.get_running_loop()
    unwatch = nudges.watch(topic, lambda: loop.call_soon_threadsafe(news.set))
    try:
        yield news
    finally:
        unwatch()


def _token(request: Request) -> str:
    """A browser's WebSocket cannot set a header, so the token may come as a subprotocol."""
    for header in request.headers.get_all("Authorization"):
        scheme, _, token = header.partition(" ")
        return token.strip() if scheme.lower() == "bearer" else ""
    offered = ",".join(request.headers.get_all("Sec-WebSocket-Protocol")).replace(" ", "").split(",")
    return next((each.removeprefix(BEARER) for each in offered if each.startswith(BEARER)), "")


def _choose_subprotocol(connection: ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    return next((each for each in offered if each.startswith(BEARER)), None)


def _refuse(connection: ServerConnection, status: int, why: str) -> Response:
    response = connection.respond(status, orjson.dumps({"error": why}).decode())
    del response.headers["Content-Type"]
    response.headers["Content-Type"] = "application/json"
    return response


async def _admit(connection: ServerConnection, request: Request) -> Response | None:
    try:
        if not (path := PATH.fullmatch(request.path)) or path["route"] not in routes:
            raise NotFound("There is nothing at this path.")
        if "websocket" not in map(str.lower, request.headers.get_all("Upgrade")):
            return _refuse(connection, 426, "This address takes WebSocket connections.")
        kind, query = import_string(routes[path["route"]].peer), dict(parse_qsl(path["query"] or ""))
        peer = await off_the_loop(kind, UUID(path["id"]), _token(request), query)
    except Refusal as refusal:
        return _refuse(connection, refusal.status, str(refusal))
    except DatabaseError:
        return _refuse(connection, 503, "The database does not answer.")
    connection.protocol.max_message_size = peer.max_message_bytes
    _admitted[connection] = peer
    return None


async def _converse(connection: ServerConnection) -> None:
    peer = _admitted.pop(connection)
    peer.connection = connection
    with suppress(ConnectionClosed):
        try:
            await peer.converse()
        except ConnectionClosed:
            raise
        except Exception as error:
            await peer.end_with(error)


def serve_forever(listening: socket.socket) -> None:
    # Connections inherit it. Without it, a message that soon follows another waits 40 ms for an acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    async def run() -> None:
        async with serve(
            _converse,
            sock=listening,
            backlog=1024,
            process_request=_admit,
            select_subprotocol=_choose_subprotocol,
            max_size=Peer.max_message_bytes,
            max_queue=2,
            open_timeout=60,  # after a restart, every client queues to be admitted at once
            ping_interval=45,  # proxies commonly drop a connection that is silent for 60 seconds
            compression=None,
            server_header=None,
        ) as server:
            await server.serve_forever()

    asyncio.run(run())
