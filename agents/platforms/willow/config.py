from typing import Self

from django.conf import settings
from pydantic import Field, model_validator

from agents.platforms.willow.fitting import SMALLEST_WINDOW
from willow.net.http_client import UserUrl
from willow.text import Text
from willow.validation import Input

OWN_KEY_VENDORS = ("anthropic", "openai", "openai-chat", "google", "bedrock")


class Config(Input):
    model: Text = Field("", max_length=200, description="Such as anthropic:claude-sonnet-5-6. Empty for the default.")
    api_key: Text = Field(
        "",
        max_length=4000,
        repr=False,
        title="API key",
        description="Your own key for that model.",
        json_schema_extra={"sent_to": ["base_url", "model:"]},
    )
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
