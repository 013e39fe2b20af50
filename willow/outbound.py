"""Outgoing HTTP, bounded in time and size. An address that a user supplied cannot reach a private network."""

import ipaddress
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass
from http.cookiejar import DefaultCookiePolicy
from typing import Annotated, Any
from urllib.parse import urlsplit

import orjson
import requests
import urllib3
from django.conf import settings
from pydantic import AfterValidator, Field
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from willow.database import release_connection
from willow.errors import Refusal
from willow.text import Text

MEGABYTE = 1024 * 1024
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddress(Refusal):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address. The operator can allow it in WILLOW_ALLOW_PRIVATE_HOSTS.")


class Unanswered(Exception):
    """No usable answer came. Unless `never_sent`, the other side may have acted all the same."""

    def __init__(self, why: str, *, never_sent: bool = False) -> None:
        super().__init__(why)
        self.never_sent = never_sent


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> int | None:
        value = self.headers.get("Retry-After", "")
        return int(value) if value.isdecimal() else None

    def json(self) -> Any:
        """None when the body is not JSON, as error pages from proxies are not."""
        try:
            return orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return None


def _may_reach(host: str, address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        ip = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour or ip
    if ip.is_global and not ip.is_multicast:
        return True
    for allowed in settings.ALLOW_PRIVATE_HOSTS:
        try:
            if ip in ipaddress.ip_network(allowed, strict=False):
                return True
        except ValueError:
            if allowed.lower() == host.lower():
                return True
    return False


def public_addresses(host: str, *, numeric_only: bool = False) -> list[str]:
    """Resolves a user's host once. Connect to these, since the name may point elsewhere a moment later."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST if numeric_only else 0)
    addresses = [str(entry[4][0]) for entry in found]
    if not all(_may_reach(host, address) for address in addresses):
        raise PrivateAddress(host)
    return addresses


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http or https address")
    try:
        public_addresses(parts.hostname, numeric_only=parts.hostname != "localhost")
    except socket.gaierror:
        pass  # A name is judged at each connection.
    except PrivateAddress as refusal:
        raise ValueError(str(refusal)) from None
    return url


UserUrl = Annotated[Text, Field(max_length=2000), AfterValidator(_check_url)]


class _PublicConnection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        try:
            addresses = public_addresses(self.host)
        except socket.gaierror:
            addresses = []
        for address in addresses:
            try:
                return urllib3.util.connection.create_connection(
                    (address, self.port), self.timeout, socket_options=self.socket_options
                )
            except OSError:
                continue
        raise NewConnectionError(self, "no connection")


class _PublicTlsConnection(_PublicConnection, HTTPSConnection):
    pass


class _PublicPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _PublicConnection


class _PublicTlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _PublicTlsConnection


def _session(*, trusted: bool) -> requests.Session:
    session = requests.Session()
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))  # organizations share the session
    session.headers["User-Agent"] = "Willow"
    adapter = HTTPAdapter(pool_connections=100, pool_maxsize=256)
    if not trusted:
        # A proxy would connect on our behalf, past the guard, and .netrc holds the server's own passwords.
        session.trust_env = False
        adapter.poolmanager.pool_classes_by_scheme = {"http": _PublicPool, "https": _PublicTlsPool}
    session.mount("http://", adapter)
    session.mount("https://", adapter)
    return session


_sessions = {trusted: _session(trusted=trusted) for trusted in (True, False)}


def send(
    method: str,
    url: str,
    *,
    trusted: bool = False,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 20,
    max_bytes: int = MEGABYTE,
) -> Answer:
    """`trusted` is for addresses that the operator set. Only those follow redirects."""
    release_connection()
    deadline = time.monotonic() + timeout
    try:
        with _sessions[trusted].request(
            method,
            url,
            data=body,
            headers=headers,
            timeout=(min(timeout, 10), timeout),
            stream=True,
            allow_redirects=trusted,
        ) as response:
            received = bytearray()
            while chunk := response.raw.read1(65536, decode_content=True):
                received += chunk
                if len(received) > max_bytes:
                    raise Unanswered(f"its answer was over {max_bytes // MEGABYTE} MB")
                if time.monotonic() > deadline:
                    raise Unanswered("it took too long to answer")
            return Answer(response.status_code, response.headers, bytes(received))
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        # The library's own message holds the URL, which may hold a token.
        if error.args and isinstance(getattr(error.args[0], "reason", None), ConnectTimeoutError):
            raise Unanswered("it could not be reached", never_sent=True) from None
        raise Unanswered("it did not answer") from None
