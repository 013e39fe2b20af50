"""A provider with no call behind it. Whoever rehearses supplies the events (see meetings/rehearsal.py)."""

from datetime import datetime

from django.utils import timezone

from meetings.models import Bot, Stage
from meetings.providers.base import Provider, Recording, Status
from willow.doctor import Finding


class RehearsalProvider(Provider):
    name = "rehearsal"
    label = "Rehearsal"
    joins_at_once = True

    def check(self) -> Finding:
        return Finding("ok", "Rehearsals need nothing set up.")

    def create(self, bot: Bot, join_at: datetime | None) -> str:
        return str(bot.pk)

    def find(self, bot: Bot) -> str | None:
        return str(bot.pk)

    def statuses(self, bot: Bot) -> list[Status]:
        return [Status(Stage.RECORDING, timezone.now())] if bot.stage == Stage.BOOKED else []

    def withdraw(self, bot: Bot) -> bool:
        return True

    def say(self, bot: Bot, text: str, to: str | None = None) -> None:
        """The room is Willow's own record of the chat."""

    def play(self, bot: Bot, mp3: str) -> None:
        """The rehearsal's page fetches the clip."""

    def set_paused(self, bot: Bot, paused: bool) -> None:
        """The rehearsal reads the pause from the meeting."""

    def recording(self, bot: Bot) -> Recording:
        return Recording()

    def delete_recording(self, bot: Bot) -> None:
        """Nothing was recorded."""
