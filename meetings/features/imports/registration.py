from meetings.providers.base import Provider, providers
from meetings.text.services import Service
from willow.doctor import Finding


class NoProvider(Provider):
    """What an imported meeting has in a provider's place. It sends no bots."""

    name = Service.IMPORTED.value
    label = "Import"

    def why_unready(self) -> str:
        return "Imports send no bots. Set WILLOW_PROVIDER to recall or attendee."

    def check(self) -> Finding:
        return Finding("broken", self.why_unready())


def register() -> None:
    providers.add(NoProvider())
