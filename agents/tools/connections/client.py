"""Talking to a connected server through the MCP SDK, bounded in time and size. Import it on first use."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import anyio
import httpx2
import mcp_types as types
import orjson
from mcp import Client
from mcp.client.auth.utils import extract_field_from_www_auth, extract_scope_from_www_auth
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from agents.tools.base import Result
from agents.tools.connections.errors import ServerFailed, Unauthorized
from agents.tools.models import ConnectedTool, Connection
from willow.net import web_threads
from willow.net.event_loop import PublicTransport, wait_for
from willow.net.http_client import MEGABYTE, PrivateAddress
from willow.net.refusals import log_refusal
from willow.text import storable

MAX_BYTES = 4 * MEGABYTE
MAX_TOOLS = 500
GOODBYE_SECONDS = 5
# In each process, so that one stuck server cannot take every waiting thread from the others.
MAX_AT_ONCE = 16
# The server turned the request down before any tool ran.
NOT_RUN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)

# The SDK's log lines quote what servers answer.
for _name in ("mcp", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)

_talking: set[asyncio.Task[None]] = set()  # the loop itself holds tasks only weakly
_in_flight: Counter[object] = Counter()
_counting = threading.Lock()


def call_tool(tool: ConnectedTool, arguments: dict[str, Any], token: str, seconds: float) -> Result:
    async def call(client: Client) -> types.CallToolResult:
        if "x-mcp-header" in tool.schema_json:
            await _all_tools(client)  # the SDK learns from the listing which arguments go in headers too
        return await client.call_tool(tool.remote_name, arguments)

    revision = tool.connection.revision
    result = _exchange(
        tool.connection, token, revision if revision in MODERN_PROTOCOL_VERSIONS else "legacy", call, seconds
    )
    text = "\n".join(map(_as_text, result.content))
    if not text and result.structured_content is not None:
        text = orjson.dumps(result.structured_content).decode()
    return Result(storable(text) or "(The tool returned nothing.)", result.is_error)


def list_tools(connection: Connection, token: str, seconds: float) -> tuple[str, list[types.Tool]]:
    """Returns the revision of MCP that was agreed, too."""

    async def read(client: Client) -> tuple[str, list[types.Tool]]:
        return client.protocol_version, await _all_tools(client)

    return _exchange(connection, token, "auto", read, seconds)


async def _all_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    found = list(page.tools)
    while page.next_cursor and len(found) <= MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        found += page.tools
    if len(found) > MAX_TOOLS:
        raise ServerFailed(f"it has over {MAX_TOOLS} tools")
    return found


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"({block.type} left out: Willow passes on text only)"


def _exchange[T](
    connection: Connection, token: str, mode: str, work: Callable[[Client], Awaitable[T]], seconds: float
) -> T:
    """Each exchange is its own MCP session, so nothing of one member's can reach another's."""
    wire = _Wire()

    async def talk(answer: asyncio.Future[T]) -> None:
        credential = token if token.startswith("Basic ") else f"Bearer {token}"
        headers = {"Accept-Encoding": "identity"} | ({"Authorization": credential} if token else {})
        http = httpx2.AsyncClient(transport=wire, headers=headers, trust_env=False, timeout=seconds + GOODBYE_SECONDS)
        transport = streamable_http_client(connection.url, http_client=http, max_sse_event_size=None)
        try:
            with anyio.fail_after(seconds):
                async with Client(transport, mode=mode, cache=None, validate_tool_results=False) as client:
                    answer.set_result(await work(client))
        except Exception as error:
            if not answer.done():
                answer.set_exception(error)

    async def until_answered() -> T:
        """Closing the session goes on behind: the SDK waits for that even when cancelled, and a server may hang."""
        answer: asyncio.Future[T] = asyncio.Future()
        task = asyncio.create_task(talk(answer))
        _talking.add(task)
        task.add_done_callback(_talking.discard)
        return await answer

    with _slot(connection), web_threads.waiting():
        try:
            return wait_for(until_answered(), seconds)
        except Exception as error:
            cause = _first(error)
            code = cause.code if isinstance(cause, MCPError) and wire.status < 400 else None
            if wire.status >= 400 or code:
                log_refusal(f"The tool server {connection.slug}", "a request", wire.status, {"code": code})
            raise _explain(cause, wire, seconds) from None


@contextmanager
def _slot(connection: Connection) -> Iterator[None]:
    with _counting:
        if _in_flight[connection.pk] >= MAX_AT_ONCE:
            raise ServerFailed(f"it has {MAX_AT_ONCE} calls still to answer, so this one was not sent")
        _in_flight[connection.pk] += 1
    try:
        yield
    finally:
        with _counting:
            _in_flight[connection.pk] -= 1


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _explain(error: BaseException, wire: _Wire, seconds: float) -> ServerFailed:
    if wire.failure:
        return wire.failure
    match error:
        case ServerFailed():
            return error
        case TimeoutError():
            why = f"it did not answer within {seconds:.0f} seconds"
        case PrivateAddress():
            return ServerFailed(str(error).rstrip("."))
        case httpx2.ConnectError():
            return ServerFailed("it could not be reached")
        case MCPError(code=code) if wire.called and code in NOT_RUN and wire.status <= 400:
            return ServerFailed(f"it refused the call ({storable(error.message)[:500]})")
        case _ if wire.status >= 300:
            why = f"it answered {wire.status}"
        case httpx2.TransportError():
            why = "the connection broke"
        case MCPError(code=code) if wire.called and code not in (types.PARSE_ERROR, types.CONNECTION_CLOSED):
            why = f"it answered with an error ({storable(error.message)[:500]})"
        case _:
            why = "its answer was not MCP over streamable HTTP"
    return ServerFailed(why, may_have_run=wire.called)


class _Wire(httpx2.AsyncBaseTransport):
    """Carries one exchange through the private-address guard, and notes what the SDK's errors leave out."""

    def __init__(self) -> None:
        self.status = self.received = 0
        self.called = self.accepted = False
        self.failure: ServerFailed | None = None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET" and "last-event-id" not in request.headers:
            return httpx2.Response(405)  # Willow has no use for a server's own stream of events
        is_call = request.method == "POST" and orjson.loads(await request.aread()).get("method") == "tools/call"
        self.called |= is_call
        response = await PublicTransport().handle_async_request(request)
        # Once the tool may be running, a refusal of anything else must not pass for a reason to send the call again.
        if request.method == "POST" and (is_call or not self.called) and not self.accepted:
            self.accepted = is_call and response.is_success
            self.status = response.status_code
            if self.status == 401:
                self.failure = Unauthorized()
            elif self.status == 403 and extract_field_from_www_auth(response, "error") == "insufficient_scope":
                self.failure = Unauthorized(extract_scope_from_www_auth(response) or "")
        if response.headers.get("content-encoding", "identity") != "identity":
            await response.aclose()
            raise self.fail("it compressed its answer, though asked not to")  # whose true size is unknown
        response.stream = _Counted(response.stream, self)
        return response

    def fail(self, why: str) -> ServerFailed:
        self.failure = ServerFailed(why, may_have_run=self.called)
        return self.failure


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, wire: _Wire) -> None:
        self.stream, self.wire = stream, wire

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.stream:
            self.wire.received += len(chunk)
            if self.wire.received > MAX_BYTES:
                raise self.wire.fail(f"its answer was over {MAX_BYTES // MEGABYTE} MB")
            yield chunk

    async def aclose(self) -> None:
        await self.stream.aclose()
