"""A member's sign-in: OAuth 2.1's code flow with PKCE and a resource indicator.

The SDK's own flow waits for the browser inside one coroutine, which no web server can do across requests.
"""

import base64
import hashlib
import secrets
import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import TypedDict
from urllib.parse import quote, urlencode

from cryptography.fernet import InvalidToken
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from agents.tools.connections.client_metadata import redirect_uri
from agents.tools.connections.errors import ServerFailed, Unauthorized
from agents.tools.connections.grants import visible_connections
from agents.tools.models import Auth, Connection
from willow.errors import Conflict, Refusal
from willow.net import http_client, web_threads
from willow.orgs.models import Member
from willow.secrets import decrypt, encrypt
from willow.text import digest

SIGN_IN_SECONDS = 15 * 60
# What an HTTP header can carry.
TOKEN = r"^[\x21-\x7e]*$"


class Registration(TypedDict):
    issuer: str
    # Whether it promises `iss` in its redirects (RFC 9207).
    names_itself: bool
    authorization_endpoint: str
    token_endpoint: str
    resource: str
    scope: str
    client_id: str
    client_secret: str
    auth_method: str


class Tokens(TypedDict):
    """Fields of a `Credential`."""

    token: str
    refresh_token: str
    expires_at: datetime | None


class _Issued(BaseModel):
    access_token: str = Field(min_length=1, pattern=TOKEN)
    refresh_token: str | None = None
    expires_in: float | None = Field(None, ge=0)


def send(method: str, url: str, body: bytes | None, headers: Mapping[str, str]) -> http_client.Answer:
    """Every address here comes from the server, so none is trusted."""
    try:
        with web_threads.waiting():
            return http_client.send(method, url, body=body, headers=headers, timeout=10, has_codes=True)
    except (http_client.Unanswered, http_client.PrivateAddress) as why:
        raise ServerFailed(str(why).rstrip(".")) from None


def sign_in_url(member: Member, connection: Connection) -> str:
    if connection.auth != Auth.OAUTH:
        raise Conflict(f"{connection.name} does not use OAuth.")
    server: Registration = connection.oauth
    verifier = secrets.token_urlsafe(48)
    wanted = connection.credentials.filter(member=member).values_list("wanted_scope", flat=True).first() or ""
    query = {
        "response_type": "code",
        "client_id": server["client_id"],
        "redirect_uri": redirect_uri(),
        "resource": server["resource"],
        "scope": " ".join(dict.fromkeys(f"{server['scope']} {wanted}".split())),
        "code_challenge": base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("="),
        "code_challenge_method": "S256",
        "state": encrypt([_binding(member, connection), connection.slug, verifier, int(time.time())]),
    }
    endpoint = server["authorization_endpoint"]
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{urlencode({k: v for k, v in query.items() if v})}"


def _binding(member: Member, connection: Connection) -> str:
    """A code is taken only from the member who set out, and sent only to the server that they set out for."""
    return digest(member.pk, connection.pk, connection.oauth.get("token_endpoint"), connection.oauth.get("client_id"))


def finish(member: Member, query: Mapping[str, str]) -> tuple[Connection, Tokens]:
    """`query` is what the browser came back with, signed in to Willow as `member`."""
    stale = Refusal("That sign-in was not started by you, or has expired. Start it again.")
    try:
        binding, slug, verifier, began = decrypt(query.get("state", ""))
    except InvalidToken, ValueError, TypeError:
        raise stale from None
    connection = visible_connections(member).filter(slug=slug).first()
    if not connection or binding != _binding(member, connection) or time.time() > began + SIGN_IN_SECONDS:
        raise stale
    server: Registration = connection.oauth
    if query.get("iss", None if server["names_itself"] else server["issuer"]) != server["issuer"]:
        raise Refusal(f"The answer did not come from {connection.name}'s authorization server.")
    if not (code := query.get("code")):
        raise Refusal(f"{connection.name} did not give Willow access.")
    try:
        return connection, _exchange(
            server, grant_type="authorization_code", code=code, code_verifier=verifier, redirect_uri=redirect_uri()
        )
    except Unauthorized:
        raise stale from None
    except ServerFailed as failure:
        raise Refusal(f"{connection.name} failed: {failure}.") from None


def refresh(connection: Connection, refresh_token: str) -> Tokens:
    """Raises Unauthorized when only signing in again will do."""
    return _exchange(connection.oauth, grant_type="refresh_token", refresh_token=refresh_token)


def _exchange(server: Registration, **form: str) -> Tokens:
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    form |= {"client_id": server["client_id"], "resource": server["resource"]}
    if server["client_secret"] and server["auth_method"] == "client_secret_basic":
        pair = f"{quote(server['client_id'], safe='')}:{quote(server['client_secret'], safe='')}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    elif server["client_secret"]:
        form["client_secret"] = server["client_secret"]
    answer = send("POST", server["token_endpoint"], urlencode(form).encode(), headers)
    body = answer.json()
    # GitHub answers 200, with a name of its own for the error.
    if isinstance(body, dict) and body.get("error") in ("invalid_grant", "bad_refresh_token"):
        raise Unauthorized
    try:
        issued = _Issued.model_validate(body)
    except ValidationError:
        raise ServerFailed(f"its authorization server issued no token (it answered {answer.status})") from None
    return Tokens(
        token=issued.access_token,
        refresh_token=issued.refresh_token or form.get("refresh_token", ""),
        expires_at=timezone.now() + timedelta(seconds=min(issued.expires_in, 1e9)) if issued.expires_in else None,
    )
