"""Willow Agents: Willow runs the model itself, through pydantic-ai."""

from typing import Self

from django.conf import settings
from pydantic import Field, model_validator

from agents.briefing import Briefing, Reply
from agents.models import Agent
from agents.platform import NoModel, Platform
from agents.platforms.willow.fitting import SMALLEST_WINDOW
from willow.doctor import Finding
from willow.net.http_client import UserUrl
from willow.text import Text
from willow.validation import Input

OWN_KEY_VENDORS = ("anthropic", "openai", "openai-chat", "google", "bedrock")


class Config(Input):
    model: Text = Field("", max_length=200, description="Such as anthropic:claude-sonnet-5-6. Empty for the default.")
    api_key: Text = Field("", max_length=4000, repr=False, title="API key", description="Your own key for that model.")
    base_url: UserUrl | None = Field(None, title="Server address", description="For an OpenAI-compatible server.")
    region: str = Field("", pattern=r"^[a-z0-9-]{0,30}$", description="For Bedrock.")
    context_tokens: int | None = Field(
        None, ge=SMALLEST_WINDOW, title="Context window", description="In tokens, for a model that you serve yourself."
    )

    @model_validator(mode="after")
    def _brings_its_own_credentials(self) -> Self:
        vendor = self.model.partition(":")[0]
        if self.base_url:
            if not self.model:
                raise ValueError("name the `model` that the server at `base_url` offers")
        elif self.api_key:
            if vendor not in OWN_KEY_VENDORS:
                raise ValueError(f"`model` must start with one of {', '.join(f'{v}:' for v in OWN_KEY_VENDORS)}")
            if vendor == "bedrock" and not self.region:
                raise ValueError("Bedrock needs a `region`")
        elif self.model and not is_shared(self.model):
            raise ValueError("this model needs an `api_key`, as the operator has not shared it in WILLOW_SHARED_MODELS")
        return self


def is_shared(model: str) -> bool:
    """Only models that the operator named run on the server's own credentials."""
    return model == settings.MODEL or model in settings.SHARED_MODELS


class WillowAgents(Platform):
    name = "willow"
    label = "Willow Agents"
    noun = "model"
    falls_back = True
    Config = Config

    def destination(self, agent: Agent) -> list[str]:
        """Another model of the same vendor, on the same account, is no other destination."""
        config = Config.model_construct(**agent.config)
        vendor = (config.model or settings.MODEL).partition(":")[0].removesuffix("-chat")
        if config.base_url:
            return [config.base_url]
        if config.api_key:
            return [vendor, "on the agent's own key"]
        return (
            ["this server's default"] if vendor == settings.MODEL.partition(":")[0].removesuffix("-chat") else [vendor]
        )

    def run(self, briefing: Briefing) -> Reply:
        config = Config.model_construct(**briefing.agent.config)
        if not (config.model or settings.MODEL):
            raise NoModel("no model is set up")
        # Imported on first use: it costs a second and tens of megabytes.
        from agents.platforms.willow.thinking import think

        return think(briefing, config)


def check_model() -> Finding:
    if not settings.MODEL:
        return Finding(
            "off",
            "None is set, so agents answer by quoting the transcript.",
            "Set WILLOW_MODEL, such as anthropic:claude-sonnet-5-6, and that vendor's key.",
        )
    from agents.platforms.willow.thinking import try_default_model

    if why := try_default_model():
        return Finding("broken", f"{settings.MODEL} failed: {why}.", "Check WILLOW_MODEL and that vendor's key.")
    return Finding("ok", settings.MODEL)
