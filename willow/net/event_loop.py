"""Outgoing HTTP for SDKs that are asynchronous: one event loop a process, and the private-address guard."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import httpx2

from willow.database.connection import release_connection
from willow.net import web_threads
from willow.net.http_client import public_addresses

_loop = asyncio.new_event_loop()
# A tool call holds one of these threads while it needs another to resolve a name, so the default few would deadlock.
_loop.set_default_executor(ThreadPoolExecutor(1024, "willow-blocking"))
threading.Thread(target=_loop.run_forever, name="willow-async", daemon=True).start()


def wait_for[T](work: Coroutine[Any, Any, T], timeout: float) -> T:
    """Runs `work` on the shared loop, since a shared client belongs to one loop. Raises TimeoutError."""
    release_connection()
    with web_threads.waiting():
        return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, timeout), _loop).result()


class PublicTransport(httpx2.AsyncBaseTransport):
    """Sends to an address that was checked. The request, and the check of the certificate, still go by the name."""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        name = request.url.raw_host.decode()
        try:
            addresses = await asyncio.to_thread(public_addresses, name)
        except socket.gaierror:
            addresses = []
        for address in addresses:
            checked = httpx2.Request(
                request.method,
                request.url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": name},
            )
            with suppress(httpx2.ConnectError):
                return await _connections(name, request.url.port).handle_async_request(checked)
        raise httpx2.ConnectError("no connection")


@lru_cache(maxsize=1024)
def _connections(name: str, port: int | None) -> httpx2.AsyncHTTPTransport:
    """For each name apart, since two may share an address, and a certificate was checked for only one of them."""
    return httpx2.AsyncHTTPTransport(verify=_tls(), limits=httpx2.Limits(max_connections=512))


@cache
def _tls() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def public_client() -> httpx2.AsyncClient:
    """A client for an address that a user supplied."""
    return httpx2.AsyncClient(transport=PublicTransport(), trust_env=False, timeout=600)
