"""Calls Slack's Web API, and sorts its failures into those that pass and those that do not."""

import ssl
from functools import cache
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

from django.conf import settings

from agents.triggers import Undeliverable
from willow.database.connection import release_connection
from willow.net.refusals import log_refusal
from willow.outbox.jobs import Retry

if TYPE_CHECKING:
    from slack_sdk import WebClient

type Json = dict[str, Any]

TIMEOUT_SECONDS = 15
BUSY = ("ratelimited", "rate_limited", "service_unavailable")
UNCLEAR = ("fatal_error", "internal_error", "request_timeout")

REMOVED = "The Slack app was removed, or its token is no longer valid. Install it again and paste the new token."
BROKEN_INSTALL = {
    **dict.fromkeys(("invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired"), REMOVED),
    "missing_scope": "The Slack app lacks a permission. Give it the scopes in Willow's manifest and install it again.",
}
CLOSED_PLACE = {
    **dict.fromkeys(("is_archived", "is_inactive"), "The Slack channel is archived."),
    **dict.fromkeys(("channel_not_found", "not_in_channel"), "The Slack channel is gone, or the app is not in it."),
    **dict.fromkeys(("thread_not_found", "cannot_reply_to_message"), "The Slack thread is gone, or takes no replies."),
    "messages_tab_disabled": "The Slack app's Messages tab is switched off.",
}


class Refused(Undeliverable):
    def __init__(self, code: str) -> None:
        super().__init__(BROKEN_INSTALL.get(code) or CLOSED_PLACE.get(code) or f"Slack refused it ({code}).")
        self.code = code


class Busy(Retry):
    """Slack did nothing. After any other Retry, it may have acted."""


@cache
def _tls() -> ssl.SSLContext:
    """The SDK would otherwise read the system's certificates again for every call."""
    return ssl.create_default_context()


def web_client(token: str | None, timeout: int = TIMEOUT_SECONDS) -> WebClient:
    from slack_sdk import WebClient

    # The SDK's default handler sends a post again after a dropped connection, without looking.
    return WebClient(token, base_url=f"{settings.SLACK_API_URL}/", timeout=timeout, ssl=_tls(), retry_handlers=[])


def call(token: str, method: str, *, timeout: int = TIMEOUT_SECONDS, **arguments: Any) -> Json:
    """Returns Slack's answer, with the token's scopes as `granted` where Slack names them."""
    from slack_sdk.errors import SlackApiError

    release_connection()
    try:
        response = getattr(web_client(token, timeout), method.replace(".", "_"))(**arguments)
    except SlackApiError as error:
        raise _failure(method, error.response) from None
    except OSError, HTTPException:
        raise Retry("Slack did not answer.") from None
    return {**response.data, "granted": _header(response, "x-oauth-scopes")}


def _header(response: Any, name: str) -> str:
    return next((str(value) for key, value in response.headers.items() if key.lower() == name), "")


def _failure(method: str, response: Any) -> Exception:
    data = getattr(response, "data", None)
    code, status = data.get("error", "") if isinstance(data, dict) else "", getattr(response, "status_code", 500)
    log_refusal("Slack", method, status, data)
    if status == 429 or code in BUSY:
        wait = _header(response, "retry-after")
        return Busy("Slack asked Willow to wait.", int(wait) if wait.isdecimal() else None)
    # Anything but one of Slack's codes is a page from something in between.
    if status >= 500 or code in UNCLEAR or not code.isidentifier():
        return Retry("Slack failed to answer.")
    return Refused(code)
