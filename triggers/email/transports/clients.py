"""Google's and Microsoft's client libraries, set up alike for an agent's account and for a member's calendar."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from triggers.email.transports.base import seconds_to_wait
from willow.net import http_client
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry

MAX_BYTES = 10 * http_client.MEGABYTE
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
# msal insists on this address, so the operator's is put in its place at each call.
LOGIN = "https://login.microsoftonline.com"


def call(
    label: str, method: str, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> http_client.Answer:
    """Over connections that all accounts share. Raises Retry for what will pass."""
    try:
        answer = http_client.send(
            method, url, trusted=True, follow=False, body=body, headers=headers, max_bytes=MAX_BYTES
        )
    except http_client.Unanswered:
        raise Retry(f"{label} did not answer") from None
    if 400 <= answer.status < 500:
        log_refusal(label, method, answer.status, answer.body)
    require_unhurried(label, answer)
    return answer


def require_unhurried(label: str, answer: http_client.Answer) -> None:
    is_throttled = answer.status in (408, 429) or (answer.status == 403 and b"limitexceeded" in answer.body.lower())
    if is_throttled or answer.status >= 500:
        raise Retry(f"{label} is busy ({answer.status})", seconds_to_wait(answer.headers.get("Retry-After")))


def google_oauth(name: str) -> str:
    return f"{settings.EMAIL_GOOGLE_URL or 'https://oauth2.googleapis.com'}/{name}"


def google_collection(name: str, version: str, *path: str) -> Any:
    return _built(settings.EMAIL_GOOGLE_URL, name, version, *path)


@cache
def _built(base_url: str, name: str, version: str, *path: str) -> Any:
    """Built with no credentials and never asked to find any; each request is given its account's."""
    import httplib2
    from googleapiclient.discovery import build

    endpoint = f"{base_url}/calendar/v3/" if name == "calendar" else f"{base_url}/"
    options = {"api_endpoint": endpoint} if base_url else None
    found = build(
        name, version, http=httplib2.Http(), client_options=options, cache_discovery=False, static_discovery=True
    )
    for step in path:
        found = getattr(found, step)()
    return found


def microsoft_application(tenant: str, client_id: str, secret: str, tokens: Any = None) -> Any:
    """It costs a request, and raises ValueError for a tenant that Microsoft does not know."""
    import msal

    return msal.ConfidentialClientApplication(
        client_id,
        secret,
        authority=f"{LOGIN}/{tenant}",
        token_cache=tokens,
        http_client=_SignIn(),
        instance_discovery=False,
        azure_region=False,  # or it may ask the machine's metadata service
    )


def at_login(url: str) -> str:
    if not url.startswith((f"{LOGIN}/", f"{settings.EMAIL_MICROSOFT_LOGIN_URL}/")):
        raise Retry("Microsoft's sign-in named another host, which was not called")
    return url.replace(LOGIN, settings.EMAIL_MICROSOFT_LOGIN_URL, 1)


class _SignIn:
    """What msal asks of an HTTP client."""

    def get(self, url: str, params: Any = None, headers: Any = None, **_: object) -> _Answer:
        return _Answer(call("Microsoft's sign-in", "GET", at_login(url), headers=headers))

    def post(self, url: str, params: Any = None, data: Any = None, headers: Any = None, **_: object) -> _Answer:
        query = f"?{urlencode(params)}" if params else ""
        form = urlencode({name: value for name, value in data.items() if value is not None}).encode()
        return _Answer(call("Microsoft's sign-in", "POST", at_login(url) + query, form, {**(headers or {}), **FORM}))


class _Answer:
    def __init__(self, answer: http_client.Answer) -> None:
        self.status_code, self.headers, self.text = answer.status, answer.headers, answer.body.decode(errors="replace")

    def raise_for_status(self) -> None:
        """`call` has raised already for the failures that msal asks this about."""
