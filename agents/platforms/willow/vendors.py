"""Builds a pydantic-ai model. An agent's own settings never fall through to the server's credentials."""

import sys
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider

from agents.platform import PlatformError
from agents.platforms.headers import only_own
from agents.platforms.willow.config import Config, is_shared
from agents.platforms.willow.default_model import OperatorsModel
from willow.net.event_loop import public_client


def model_for(config: Config) -> Model:
    name = config.model or settings.MODEL
    if config.base_url or config.api_key:
        return _own_model(name, config.api_key, config.base_url, config.region, isinstance(config, OperatorsModel))
    if not is_shared(name):
        raise PlatformError("the operator no longer shares it")
    return shared_model(name)


# Each model holds a client, which costs more to build than a turn does to run.
@lru_cache(maxsize=32)
def shared_model(name: str) -> Model:
    return _suited_to_openai(infer_model(name))


@lru_cache(maxsize=256)
def _own_model(name: str, api_key: str, base_url: str | None, region: str, trusted: bool) -> Model:
    if base_url and not name.startswith(("openai:", "openai-chat:")):
        name = f"openai-chat:{name}"
    return _suited_to_openai(infer_model(name, lambda vendor: _provider(vendor, api_key, base_url, region, trusted)))


def _suited_to_openai(model: Model) -> Model:
    """OpenAI keeps each request unless told not to, where no erasure would reach it."""
    if "openai" not in sys.modules:  # its SDK is slow to import, and any model of its kind has done so
        return model
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings, OpenAIResponsesModel

    # Other servers of the chat API keep nothing unasked, and some refuse a field that they do not know.
    at_openai = (urlsplit(model.base_url or "").hostname or "").endswith("api.openai.com")
    provider: Any = model.provider
    unstored = OpenAIChatModelSettings(openai_store=False)
    # Its later models take no tools through the chat API while they reason.
    if isinstance(model, OpenAIChatModel) and model.profile.get("openai_chat_function_tools_require_reasoning_off"):
        return OpenAIResponsesModel(model.model_name, provider=provider, settings=unstored)
    if isinstance(model, OpenAIResponsesModel) or (isinstance(model, OpenAIChatModel) and at_openai):
        return type(model)(model.model_name, provider=provider, settings=unstored)
    return model


def reserves_its_output(model: Model) -> bool:
    """Bedrock takes the most that Claude may write out of the minute's quota, before it has written anything."""
    return model.system == "bedrock" and bool(model.profile.get("anthropic_max_output_tokens"))


def _provider(vendor: str, api_key: str, base_url: str | None, region: str, trusted: bool) -> Provider[Any]:
    # Every address is spelt out, or an SDK would take the operator's from the environment.
    if vendor == "anthropic":
        import anthropic
        from pydantic_ai.providers.anthropic import AnthropicProvider

        headers = only_own("ANTHROPIC_CUSTOM_HEADERS", anthropic.omit, {"X-Api-Key": api_key})
        own = anthropic.AsyncAnthropic(api_key=api_key, base_url="https://api.anthropic.com", default_headers=headers)
        return AnthropicProvider(anthropic_client=own)
    if vendor == "google":
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleProvider(api_key=api_key, base_url="https://generativelanguage.googleapis.com")
    if vendor == "bedrock":
        from pydantic_ai.providers.bedrock import BedrockProvider

        address = f"https://bedrock-runtime.{region}.amazonaws.com"
        return BedrockProvider(api_key=api_key, region_name=region, base_url=address)

    from openai import AsyncOpenAI, omit
    from pydantic_ai.providers.openai import OpenAIProvider

    api_key = api_key or "none"
    client = AsyncOpenAI(
        api_key=api_key,
        default_headers=only_own("OPENAI_CUSTOM_HEADERS", omit, {"Authorization": f"Bearer {api_key}"}),
        base_url=base_url or "https://api.openai.com/v1",
        http_client=None if trusted else public_client(),
    )
    client.organization = client.project = None
    return OpenAIProvider(openai_client=client)
