"""Calls to AWS. boto3 signs each request and reads its answer, but Willow carries it.

That puts an address from an agent's settings behind the private-address guard, and lets a run that takes minutes
be awaited on the shared event loop rather than on a thread.
"""

import io
import os
import threading
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

import boto3
import botocore.session
import httpx2
import urllib3
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.credentials import CredentialResolver
from botocore.exceptions import BotoCoreError, ClientError

from agents.platform import PlatformError
from willow.net.event_loop import PublicTransport, wait_for
from willow.net.http_client import MEGABYTE
from willow.net.refusals import log_refusal

MAX_ANSWER_BYTES = 16 * MEGABYTE
TIMEOUT_SECONDS = 30

_building = threading.Lock()  # a boto3 session is not safe to share while it makes a client
_answer: ContextVar[AWSResponse | None] = ContextVar("answer", default=None)


class NotThere(PlatformError):
    def __init__(self) -> None:
        super().__init__("it answered 404, so check the ARN")


class _Signed(Exception):
    """Carries a request out of boto3 before it is sent."""


class Call:
    """Constructing one signs it; `send` and then `read` make it."""

    def __init__(self, config: dict[str, Any], operation: str, *, control: bool = False, **parameters: Any) -> None:
        client = client_for(config, control=control)
        self._method, self._parameters = getattr(client, operation), parameters
        self._action: str = client.meta.method_to_api_mapping[operation]
        try:
            self._method(**parameters)
        except _Signed as signed:
            self._request = signed.args[0]

    async def send(self) -> AWSResponse:
        request, body = self._request, io.BytesIO()
        content = request.body.read() if hasattr(request.body, "read") else request.body
        headers = dict(request.headers)
        client = httpx2.AsyncClient(transport=PublicTransport(), trust_env=False, timeout=None)
        try:
            async with client.stream(request.method, request.url, headers=headers, content=content) as answer:
                async for chunk in answer.aiter_bytes():
                    if body.write(chunk) and body.tell() > MAX_ANSWER_BYTES:
                        raise PlatformError(f"its answer was over {MAX_ANSWER_BYTES // MEGABYTE} MB")
        except httpx2.HTTPError:
            raise PlatformError("it did not answer", passing=True) from None
        body.seek(0)
        raw = urllib3.HTTPResponse(body, preload_content=False)
        return AWSResponse(request.url, answer.status_code, dict(answer.headers), raw)

    def read(self, answer: AWSResponse) -> Any:
        token = _answer.set(answer)
        try:
            return self._method(**self._parameters)
        except (ClientError, BotoCoreError) as error:
            log_refusal("AWS AgentCore", self._action, answer.status_code, getattr(error, "response", None))
            if answer.status_code == 403:
                needs = self._action + " and InvokeAgentRuntime" * (self._action == "InvokeHarness")
                raise PlatformError(f"it answered 403, so check its credentials, and that they allow {needs}") from None
            if answer.status_code == 404:
                raise NotThere from None
            if answer.status_code == 409:
                raise PlatformError("it was busy", passing=True) from None
            raise PlatformError.for_status(answer.status_code) from None
        finally:
            _answer.reset(token)

    def make(self) -> Any:
        """For one that is quick."""
        try:
            return self.read(wait_for(self.send(), TIMEOUT_SECONDS))
        except TimeoutError:
            raise PlatformError("it took too long to answer", passing=True) from None


def client_for(config: dict[str, Any], *, control: bool = False) -> Any:
    service = "bedrock-agentcore-control" if control else "bedrock-agentcore"
    keys = config["access_key_id"], config["secret_access_key"]
    return _client(service, config["arn"].split(":")[3], *keys, config.get("endpoint_url"))


def qualifier(config: dict[str, Any]) -> dict[str, Any]:
    return {"qualifier": config["qualifier"]} if "qualifier" in config else {}


def _instead_of_sending(request: object, **_: object) -> AWSResponse:
    if answer := _answer.get():
        return answer
    raise _Signed(request)


@cache
def _session() -> Any:
    """One that knows none of the server's profiles, files or credentials, and has nowhere to look for any."""
    unset, empty = (None, None, None, None), (None, None, os.devnull, None)
    core = botocore.session.Session({"profile": unset, "config_file": empty, "credentials_file": empty})
    core.register_component("credential_provider", CredentialResolver([]))
    core.set_config_variable("defaults_mode", "standard")  # "auto" asks the metadata service for the region
    return boto3.Session(botocore_session=core)


@lru_cache(maxsize=128)
def _client(service: str, region: str, key_id: str, secret: str, endpoint_url: str | None) -> Any:
    config = Config(signature_version="v4", retries={"total_max_attempts": 1}, ignore_configured_endpoint_urls=True)
    with _building:
        client = _session().client(
            service,
            region_name=region,
            aws_access_key_id=key_id,
            aws_secret_access_key=secret,
            endpoint_url=endpoint_url,
            config=config,
        )
    client.meta.events.register("before-send", _instead_of_sending)
    return client
