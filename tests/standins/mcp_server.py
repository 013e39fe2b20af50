"""A tracker as a real MCP server on the official SDK, with the SDK's own authorization server where asked for."""

import asyncio
import secrets
import socket
import threading
import time
from dataclasses import dataclass

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken
from mcp_types import ToolAnnotations

from tests.process import eventually

READ_ONLY = ToolAnnotations(read_only_hint=True)
SILENCE = 504, {}, b""
TOKENS = {"team-token": "team", "dana-token": "dana", "lee-token": "lee"}


@dataclass
class Called:
    tool: str
    arguments: dict
    by: str


class Accounts:
    """Signs in whoever is `at_the_browser`. A code and a refresh token each work once."""

    def __init__(self, resource):
        self.resource, self.at_the_browser, self.refreshes = resource, "dana", 0
        self.clients, self.codes, self.refresh_tokens = {}, {}, {}
        self.tokens = {
            token: AccessToken(token=token, client_id="pasted", scopes=["tickets"], subject=who, resource=resource)
            for token, who in TOKENS.items()
        }

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            **params.model_dump(exclude={"state"}),
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 300,
            subject=self.at_the_browser,
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.get(code)

    async def exchange_authorization_code(self, client, code):
        return self._issue(self.codes.pop(code.code))

    async def load_refresh_token(self, client, token):
        return self.refresh_tokens.get(token)

    async def exchange_refresh_token(self, client, token, scopes):
        self.refreshes += 1
        return self._issue(self.refresh_tokens.pop(token.token))

    async def load_access_token(self, token):
        return self.tokens.get(token)

    def _issue(self, grant):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        about = grant.model_dump(include={"client_id", "scopes", "subject", "resource"})
        self.tokens[access] = AccessToken(token=access, expires_at=int(time.time()) + 3600, **about)
        self.refresh_tokens[refresh] = RefreshToken(token=refresh, **about)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class Tracker:
    """Use it as a context manager. `handshake` makes it a server from before the revision of 2026."""

    def __init__(self, *, handshake=False, json_response=False):
        self.socket = socket.create_server(("127.0.0.1", 0), backlog=512)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        origin = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.url, self.handshake, self.calls, self.stuck = f"{origin}/mcp", handshake, [], True
        self.accounts = Accounts(self.url)
        # By path: (status, headers, body), answered in place of the server.
        self.instead = {}
        self.basic = None  # the only Authorization header that it takes, as Atlassian's server has it
        self.once_stuck = {}  # joins `instead` when `hang` is called
        auth = AuthSettings(
            issuer_url=origin,
            resource_server_url=self.url,
            validate_token_resource=True,
            required_scopes=["tickets"],
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
        self.mcp = MCPServer("tracker", auth_server_provider=self.accounts, auth=auth, log_level="CRITICAL")
        self._add_tools()
        self.app = self.mcp.streamable_http_app(json_response=json_response)
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, ws="none", timeout_graceful_shutdown=0)
        self.server = uvicorn.Server(config)

    def __enter__(self):
        threading.Thread(target=self.server.run, args=[[self.socket]], daemon=True).start()
        eventually(lambda: self.server.started)
        return self

    def __exit__(self, *_):
        self.stuck, self.server.should_exit = False, True

    async def _serve(self, scope, receive, send):
        answer = self.instead.get(scope.get("path"))
        if self.handshake and dict(scope.get("headers", ())).get(b"mcp-protocol-version", b"") >= b"2026":
            answer = 400, {}, b"Bad Request: Unsupported protocol version"
        while answer == SILENCE and self.stuck:
            await asyncio.sleep(0.05)
        if self.basic and scope["type"] == "http":
            headers = dict(scope["headers"])
            known = headers.get(b"authorization") == self.basic and scope["query_string"] == b"tools=all"
            scope["headers"] = list((headers | {b"authorization": b"Bearer dana-token" if known else b""}).items())
        if not answer:
            return await self.app(scope, receive, send)
        status, headers, body = answer
        pairs = [
            (name.encode(), value.encode()) for name, value in {"content-type": "application/json", **headers}.items()
        ]
        await send({"type": "http.response.start", "status": status, "headers": pairs})
        return await send({"type": "http.response.body", "body": body})

    def _note(self, tool, **arguments):
        self.calls.append(Called(tool, arguments, get_access_token().subject))

    def _add_tools(self):
        @self.mcp.tool(annotations=READ_ONLY)
        async def find_ticket(number: int) -> str:
            """Looks a ticket up."""
            self._note("find_ticket", number=number)
            return f"Ticket {number} is open."

        @self.mcp.tool()
        async def create_ticket(title: str) -> str:
            """Files a ticket."""
            self._note("create_ticket", title=title)
            return f"Filed as ticket {len(self.calls)}."

        @self.mcp.tool(annotations=READ_ONLY, structured_output=False)
        async def echo(text: str, times: int = 1, fail: bool = False) -> str:
            self._note("echo")
            if fail:
                raise ToolError(text)
            return text * times

        @self.mcp.tool()
        async def hang() -> str:
            self._note("hang")
            self.instead.update(self.once_stuck)
            while self.stuck:
                await asyncio.sleep(0.05)
            return "Done at last."
