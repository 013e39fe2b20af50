"""Outgoing HTTP, bounded in time and size. An address that a user supplied cannot reach a private network."""

import http.client
import io
import ipaddress
import socket
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import orjson
import urllib3
from django.conf import settings
from pydantic import AfterValidator, Field
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import ConnectTimeoutError, NewConnectionError

from willow.database.connection import release_connection
from willow.errors import Refusal
from willow.net import web_threads
from willow.net.refusals import log_refusal
from willow.text import Text

MEGABYTE = 1024 * 1024
REDIRECTS_ONLY = urllib3.Retry(None, connect=0, read=0, other=0, redirect=5, respect_retry_after_header=False)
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


class _Until(io.RawIOBase):
    """A socket's timeout starts again with each byte, so a trickle of headers could hold a thread for ever."""

    def __init__(self, stream: io.RawIOBase, seconds: float) -> None:
        self.stream, self.deadline = stream, time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if time.monotonic() > self.deadline:
            raise TimeoutError
        return self.stream.readinto(buffer)

    def close(self) -> None:
        self.stream.close()
        super().close()


class _TimedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = io.BufferedReader(_Until(self.fp.detach(), sock.gettimeout() or 0))


class _PublicConnection(HTTPConnection):
    response_class = _TimedResponse
    server_hostname: str | None

    def connect(self) -> None:
        """To an address that was checked. The request, and the check of the certificate, still go by the name."""
        name = self.server_hostname = self.host
        try:
            addresses = public_addresses(name)
        except socket.gaierror:
            addresses = []
        try:
            for address in addresses:
                self.host = address
                with suppress(ConnectTimeoutError):
                    return super().connect()
        finally:
            self.host = name
        raise NewConnectionError(self, "no connection")


class _PublicTlsConnection(_PublicConnection, HTTPSConnection):
    pass


class _PublicPool(urllib3.HTTPConnectionPool):
    ConnectionCls = _PublicConnection


class _PublicTlsPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _PublicTlsConnection


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # some systems' Python finds no certificates of its own
    return context


@lru_cache(maxsize=1024)
def _pools(scheme: str, trusted_host: str | None) -> urllib3.PoolManager:
    options: dict[str, Any] = {"num_pools": 500, "maxsize": 256, "ssl_context": _tls() if scheme == "https" else None}
    if trusted_host is None:
        # Never through a proxy, which would connect on our behalf, past the guard.
        guarded = urllib3.PoolManager(**options)
        guarded.pool_classes_by_scheme = {"http": _PublicPool, "https": _PublicTlsPool}
        return guarded
    if (proxy := getproxies().get(scheme)) and not proxy_bypass(trusted_host):
        login = urllib3.util.parse_url(proxy).auth
        credentials = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
        return urllib3.ProxyManager(proxy, proxy_headers=credentials, **options)
    return urllib3.PoolManager(**options)


@web_threads.waiting()
def send(
    method: str,
    url: str,
    *,
    trusted: bool = False,
    follow: bool = True,
    has_codes: bool = False,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float = 20,
    max_bytes: int = MEGABYTE,
) -> Answer:
    """`trusted` is for addresses that the operator set. Only those `follow` redirects.

    `has_codes` is for a service whose refusals are known to state codes. Any other may put a call's words there.
    """
    release_connection()
    deadline, address = time.monotonic() + timeout, urlsplit(url)
    login = address.username and unquote(f"{address.username}:{address.password or ''}")
    try:
        response = _pools(address.scheme, address.netloc if trusted else None).urlopen(
            method,
            url,
            body=body,
            headers={**urllib3.make_headers(user_agent="Willow", basic_auth=login or None), **(headers or {})},
            timeout=urllib3.Timeout(connect=min(timeout, 10), read=timeout),
            retries=REDIRECTS_ONLY,
            redirect=trusted and follow,
            preload_content=False,
        )
        received = bytearray()
        try:
            while chunk := response.read1(65536):
                received += chunk
                if len(received) > max_bytes:
                    raise Unanswered(f"its answer was over {max_bytes // MEGABYTE} MB")
                if time.monotonic() > deadline:
                    raise Unanswered("it took too long to answer")
        except Unanswered:
            response.close()
            raise
        finally:
            response.release_conn()
        answer = Answer(response.status, response.headers, bytes(received))
    except urllib3.exceptions.HTTPError as error:
        # The library's own message holds the URL, which may hold a token.
        if isinstance(getattr(error, "reason", error), ConnectTimeoutError):
            raise Unanswered("it could not be reached", never_sent=True) from None
        raise Unanswered("it did not answer") from None
    if not trusted and 400 <= answer.status < 500:
        # By its host alone, since the rest of a user's address may be a secret.
        log_refusal(address.hostname or "", method, answer.status, answer.body if has_codes else None)
    return answer
