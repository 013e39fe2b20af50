"""HTTP to Recall.ai: addresses, authentication, and which failures are worth another try."""

from collections.abc import Collection
from typing import Any

import orjson
from django.conf import settings

from meetings.providers.base import ProviderDown, ProviderRefused
from meetings.providers.fields import dig, loaded, text
from willow.net import http_client
from willow.net.refusals import log_refusal

REGIONS = ("us-west-2", "us-east-1", "eu-central-1", "ap-northeast-1")
MAX_DOWNLOAD_BYTES = 200 * http_client.MEGABYTE

REFUSALS = {
    401: "Recall.ai did not accept Willow's key; ask the operator to check RECALL_API_KEY and RECALL_REGION.",
    402: "The Recall.ai account is out of credit; ask Willow's operator to top it up.",
    403: "Recall.ai's firewall blocked the request; ask the operator to check that WILLOW_BASE_URL is a public name.",
}


def base_url() -> str:
    return (settings.RECALL_BASE_URL or f"https://{settings.RECALL_REGION}.recall.ai").removesuffix("/api/v1")


def code_of(answer: http_client.Answer) -> str:
    return text(dig(loaded(answer.body), "code"), 60)


def call(
    method: str, path: str, body: object = None, *, key: object = None, expect: Collection[int] = ()
) -> http_client.Answer:
    """Returns a success, or a failure whose status is in `expect`."""
    headers = {"Authorization": f"Token {settings.RECALL_API_KEY}", "Accept": "application/json"}
    if body is not None:
        headers["Content-Type"] = "application/json"
    if key:
        headers["Idempotency-Key"] = str(key)
    data = None if body is None else orjson.dumps(body, option=orjson.OPT_UTC_Z)
    answer = _send(method, f"{base_url()}/api/v1{path}", body=data, headers=headers, max_bytes=8 * http_client.MEGABYTE)
    if 400 <= answer.status < 500:
        log_refusal("Recall.ai", f"{method} {path}", answer.status, answer.body)
    if answer.ok or answer.status in expect:
        return answer
    why = f"Recall.ai answered {answer.status}"
    if answer.status == 507:
        raise ProviderDown("Recall.ai has no bot free", answer.retry_after or 30, did_nothing=True, key_is_spent=True)
    if answer.status == 429:
        raise ProviderDown(why, answer.retry_after, did_nothing=True, key_is_spent=True)
    if answer.status >= 500 or answer.status in (408, 409):
        # After a gateway's error or a conflict the first call may still be running, and only its key holds it to one.
        raise ProviderDown(
            why, answer.retry_after, key_is_spent=answer.status == 500, may_be_replayed=answer.status != 409
        )
    raise ProviderRefused(REFUSALS.get(answer.status, f"{why} ({code_of(answer) or 'no code'}); ask again."))


def read(path: str) -> dict[str, Any] | None:
    """None for what Recall no longer has."""
    answer = call("GET", path, expect=[404])
    if answer.status == 404:
        return None
    if not isinstance(found := loaded(answer.body), dict):
        raise ProviderDown("Recall.ai's answer was not JSON")
    return found


def download(url: str) -> list[Any]:
    """The link is signed and may lead to another host, so it is sent no key."""
    answer = _send("GET", url, timeout=120, max_bytes=MAX_DOWNLOAD_BYTES)
    if not answer.ok or not isinstance(found := loaded(answer.body), list):
        raise ProviderDown(f"A download from Recall.ai failed ({answer.status})")
    return found


def _send(method: str, url: str, **options: Any) -> http_client.Answer:
    try:
        return http_client.send(method, url, trusted=True, **options)
    except http_client.Unanswered as why:
        raise ProviderDown(f"Recall.ai failed: {why}", did_nothing=why.never_sent) from None
