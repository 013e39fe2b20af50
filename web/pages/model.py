"""The operator connects a model in the browser, for every agent that has none of its own."""

from typing import Any, Literal, Self

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import Field, model_validator

from agents.platforms.willow import default_model
from agents.platforms.willow.default_model import OperatorsModel
from agents.platforms.willow.fitting import SMALLEST_WINDOW
from meetings.core import access
from meetings.summary.trial import check_model
from web.forms import Form
from web.views import PageRequest, done
from willow.errors import Conflict, Refusal
from willow.orgs.actions import require_operator
from willow.text import Line
from willow.validation import Input

SERVER = "server"
VENDORS = {
    "anthropic": "Anthropic",
    "openai": "OpenAI",
    "google": "Google",
    SERVER: "A server of your own, such as Ollama",
}
OWN_SERVER: dict[str, Any] = {"when": f"vendor={SERVER}"}


class ModelChoice(Input):
    vendor: Literal["anthropic", "openai", "google", "server"] = Field("anthropic", title="Who runs it")
    base_url: Line = Field(
        "",
        max_length=2000,
        pattern=r"^(https?://[^\s/]+\S*)?$",
        title="Server address",
        description="Its OpenAI-compatible address, as Willow's server reaches it. Ollama's is http://localhost:11434/v1",
        json_schema_extra=OWN_SERVER,
    )
    model: Line = Field(
        min_length=1, max_length=180, description="As whoever runs it names it. It must be able to call tools."
    )
    api_key: str = Field(
        "",
        pattern=r"^[!-~]*$",
        max_length=4000,
        repr=False,
        title="API key",
        description="A server of your own may need none.",
        json_schema_extra={"sent_to": ["vendor", "base_url"]},
    )
    context_tokens: int | None = Field(
        None,
        ge=SMALLEST_WINDOW,
        title="Context window",
        description="In tokens, as the server is set to serve it. Longer meetings are read in parts.",
        json_schema_extra=OWN_SERVER,
    )

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if self.vendor == SERVER and not self.base_url:
            raise ValueError("give the `base_url` of your server")
        if self.vendor != SERVER and not self.api_key:
            raise ValueError(f"{VENDORS[self.vendor]} needs an `api_key`")
        return self

    def config(self) -> OperatorsModel:
        name = self.model if self.vendor == SERVER else f"{self.vendor}:{self.model.removeprefix(f'{self.vendor}:')}"
        return OperatorsModel.model_construct(
            model=name, api_key=self.api_key, base_url=self.base_url or None, context_tokens=self.context_tokens
        )


def _as_chosen(config: OperatorsModel | None) -> dict[str, Any]:
    if not config:
        return {}
    vendor, _, name = (SERVER, "", config.model) if config.base_url else config.model.partition(":")
    return {**dict(config), "vendor": vendor, "model": name}


def model(request: PageRequest) -> HttpResponse:
    require_operator(request.user)
    connected = default_model.connected()
    form = Form(ModelChoice, request, _as_chosen(connected))
    form.offer("vendor", VENDORS.items())
    if form.submitted:
        with form:
            if settings.MODEL:
                raise Conflict("WILLOW_MODEL is set, and would be used instead.")
            if (finding := check_model(config := form.cleaned().config())).state != "ok":
                raise Refusal(f"Nothing was saved: {finding.detail}")
            default_model.connect(request.user, config)
            news = f"{finding.detail} It is connected."
            if "meeting" in request.GET:
                return done(request, news, "meeting", access.find_meeting(request.user, request.GET["meeting"]).pk)
            return done(request, news, "model")
    context = {"form": form, "connected": connected and connected.model, "fixed": settings.MODEL}
    return render(request, "web/settings/model.html", context, status=form.status)


@require_POST
def disconnect(request: PageRequest) -> HttpResponse:
    default_model.disconnect(request.user)
    return done(request, "Disconnected. Agents without a model of their own now quote the transcript.", "model")


urlpatterns = [
    path("settings/model", model, name="model"),
    path("settings/model/remove", disconnect, name="remove_model"),
]
