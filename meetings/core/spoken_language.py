"""The language that a call is transcribed in."""

from typing import Annotated

from django.conf import settings
from pydantic import Field

from meetings.providers.base import providers
from meetings.text.languages import name_of
from willow.errors import Refusal

PATTERN = r"auto|[a-z]{2,3}(-[A-Za-z]{2,4})?"
ForOneMeeting = Annotated[
    str,
    Field(
        pattern=rf"^({PATTERN})?$",
        title="Language",
        description="What is spoken in the call, as a code such as de or pt-BR; the agent's unless given.",
    ),
]


def require_known(language: str, provider_name: str, service: str | None = None) -> None:
    if not (provider := providers[provider_name]).transcribes(language, service):
        where = " on that service" if service and provider.transcribes(language, None) else ""
        raise Refusal(f"{provider.label} cannot transcribe {name_of(language)}{where}. Choose another language.")


def choices(*also: str) -> list[tuple[str, str]]:
    codes = {*providers[settings.MEETING_PROVIDER].languages(), *also}
    return sorted(((code, name_of(code)) for code in codes), key=lambda each: (each[0] != "auto", each[1]))
