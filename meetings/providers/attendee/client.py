"""HTTP to Attendee: addresses, authentication, and which failures are worth another try."""

from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

import orjson
from django.conf import settings

from meetings.providers.base import ProviderDown, ProviderRefused
from meetings.providers.fields import dig, items, loaded, text
from willow.net import http_client
from willow.net.refusals import log_refusal

HOSTED = "https://app.attendee.dev"
MAX_ANSWER_BYTES = 200 * http_client.MEGABYTE  # a transcript comes whole
REDIRECTED = (
    "Attendee redirected the request; ask the operator to use its https address in ATTENDEE_BASE_URL, "
    "or to set DJANGO_SSL_REQUIRE=false at Attendee."
)
BAD_KEY = "Attendee did not accept Willow's key; ask the operator to check ATTENDEE_API_KEY and ATTENDEE_BASE_URL."


def base_url() -> str:
    return (settings.ATTENDEE_BASE_URL or HOSTED).partition("/api/v1")[0]


def call(method: str, path: str, body: object = None, *, expect: Collection[int] = ()) -> http_client.Answer:
    """Returns a success, or a failure whose status is in `expect`."""
    headers = {"Authorization": f"Token {settings.ATTENDEE_API_KEY}", "Content-Type": "application/json"}
    url, data = f"{base_url()}/api/v1{path}", None if body is None else orjson.dumps(body, option=orjson.OPT_UTC_Z)
    try:
        answer = http_client.send(
            method, url, trusted=True, follow=False, body=data, headers=headers, max_bytes=MAX_ANSWER_BYTES
        )
    except http_client.Unanswered as why:
        raise ProviderDown(f"Attendee failed: {why}", did_nothing=why.never_sent) from None
    if 400 <= answer.status < 500:
        log_refusal("Attendee", f"{method} {path}", answer.status, answer.body)
    if 300 <= answer.status < 400:
        raise ProviderRefused(REDIRECTED)
    why_not = f"Attendee answered {answer.status}"
    if answer.status == 400 and b"Error ID:" in answer.body:  # which is how it reports a fault of its own
        raise ProviderDown("Attendee had an internal error")
    # A 404 that is not Attendee's own comes from a proxy or a wrong address, and does not mean that a bot has gone.
    if answer.status == 404 and not dig(loaded(answer.body), "error"):
        raise ProviderRefused(f"{why_not}; ask the operator to check ATTENDEE_BASE_URL.")
    if answer.ok or answer.status in expect:
        return answer
    if answer.status >= 500 or answer.status in (408, 429):
        raise ProviderDown(why_not, answer.retry_after, did_nothing=answer.status == 429)
    raise ProviderRefused(BAD_KEY if answer.status in (401, 403) else f"{why_not}; ask again.")


def read(path: str, **query: str) -> Any:
    """None for what Attendee no longer has."""
    answer = call("GET", f"{path}?{urlencode(query)}" if query else path, expect=[404])
    if answer.status == 404:
        return None
    if not isinstance(found := loaded(answer.body), dict | list):
        raise ProviderDown("Attendee's answer was not JSON")
    return found


def read_all(path: str, **query: str) -> Iterator[Any]:
    while page := read(path, **query):
        yield from items(dig(page, "results"))
        # Only the cursor is taken, since `next` names whatever host Attendee believes itself to be.
        if not (cursor := parse_qs(urlsplit(text(dig(page, "next"))).query).get("cursor")):
            return
        query["cursor"] = cursor[0]
