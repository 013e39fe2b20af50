"""Outgoing HTTP for SDKs that are asynchronous: one event loop a process, and the private-address guard."""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import httpcore2
import httpx2

from willow.database.connection import release_connection
from willow.net import web_threads
from willow.net.http_client import public_addresses

T = TypeVar("T")

_loop = asyncio.new_event_loop()
# A tool call holds one of these threads while it needs another to resolve a name, so the default few would deadlock.
_loop.set_default_executor(ThreadPoolExecutor(1024, "willow-blocking"))
threading.Thread(target=_loop.run_forever, name="willow-async", daemon=True).start()


def wait_for(work: Coroutine[Any, Any, T], timeout: float) -> T:
    """Runs `work` on the shared loop, since a shared client belongs to one loop. Raises TimeoutError."""
    release_connection()
    with web_threads.waiting():
        return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, timeout), _loop).result()


class _PublicNetwork(httpcore2.AnyIOBackend):
    async def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore2.AsyncNetworkStream:
        try:
            addresses = await asyncio.to_thread(public_addresses, host)
        except socket.gaierror:
            addresses = []
        for address in addresses:
            try:
                return await super().connect_tcp(address, port, *args, **kwargs)
            except httpcore2.ConnectError:
                continue
        raise httpcore2.ConnectError("no connection")


@cache
def public_transport() -> httpx2.AsyncHTTPTransport:
    transport = httpx2.AsyncHTTPTransport(limits=httpx2.Limits(max_connections=512))
    transport._pool._network_backend = _PublicNetwork()  # httpx has no argument for this
    return transport


def public_client() -> httpx2.AsyncClient:
    """A client for an address that a user supplied. Clients share connections, so do not close one."""
    return httpx2.AsyncClient(transport=public_transport(), trust_env=False, timeout=600)
