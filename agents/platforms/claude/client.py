"""The Anthropic SDK, with an organization's own key and nothing of the server's."""

from collections.abc import Awaitable
from functools import lru_cache
from typing import Any

import anthropic
from anthropic.resources.beta import AsyncBeta

from agents.platform import PlatformError
from agents.platforms.headers import only_own
from willow.errors import Refusal
from willow.net.event_loop import public_client, wait_for
from willow.net.refusals import log_refusal

ADDRESS = "https://api.anthropic.com"
TIMEOUT_SECONDS = 60


class NotThere(PlatformError):
    def __init__(self) -> None:
        super().__init__("it answered 404, so check the ids in its settings")


def api(config: dict[str, Any]) -> AsyncBeta:
    return _client(config["api_key"], config.get("base_url", ADDRESS)).beta


@lru_cache(maxsize=256)
def _client(api_key: str, base_url: str) -> anthropic.AsyncAnthropic:
    return anthropic.AsyncAnthropic(
        api_key=api_key,
        base_url=base_url,
        default_headers=only_own("ANTHROPIC_CUSTOM_HEADERS", anthropic.omit, {"X-Api-Key": api_key}),
        max_retries=0,  # they would send a message twice
        http_client=public_client(),
    )


def call[T](request: Awaitable[T]) -> T:
    async def send() -> T:
        return await request

    try:
        return wait_for(send(), TIMEOUT_SECONDS)
    except anthropic.APIStatusError as error:
        log_refusal("Claude Managed Agents", error.request.method, error.status_code, error.body)
        raise (NotThere() if error.status_code == 404 else PlatformError.for_status(error.status_code)) from None
    except (anthropic.APIError, TimeoutError) as error:
        if isinstance(error.__cause__, Refusal):
            raise error.__cause__ from None
        raise PlatformError("it did not answer", passing=True) from None
