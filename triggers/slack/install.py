"""One agent's Slack app, as it is installed in one workspace."""

from dataclasses import dataclass, field
from typing import Any, Self

from django.conf import settings
from django.db.models import QuerySet

from agents.models import Trigger
from triggers.slack import client
from triggers.slack.client import Json
from willow.models import Mark
from willow.outbox.rows import update
from willow.text import digest

KIND = "slack"


def events_url(agent_id: object) -> str:
    """It names the agent, not the trigger, since the manifest needs it before there is one."""
    return f"{settings.BASE_URL}/hooks/slack/{agent_id}"


def _trigger_of(agent_id: Any) -> QuerySet[Trigger]:
    return Trigger.objects.filter(agent_id=agent_id, kind=KIND)


@dataclass(frozen=True)
class Install:
    agent_id: str
    bot_token: str = field(repr=False)
    signing_secret: str = field(repr=False)
    app_token: str = field(repr=False)
    workspace: str
    team_id: str
    enterprise_id: str
    bot_id: str
    bot_user_id: str

    @classmethod
    def of(cls, trigger: Trigger) -> Self:
        return cls(str(trigger.agent_id), **trigger.settings)

    @classmethod
    def find(cls, agent_id: object) -> Self | None:
        return next(map(cls.of, _trigger_of(agent_id)), None)

    def call(self, method: str, **arguments: Any) -> Json:
        try:
            return client.call(self.bot_token, method, **arguments)
        except client.Refused as refused:
            if refused.code in client.BROKEN_INSTALL:
                self.report(str(refused))
            raise

    def report(self, problem: str) -> None:
        """Shows in the agent's Slack block; an empty one clears it."""
        for trigger in _trigger_of(self.agent_id):
            if trigger.problem != problem:
                update(trigger, problem=problem)

    def saw(self, what: str) -> None:
        if not self.has_seen(what):
            Mark.touch(self._mark(what))

    def has_seen(self, what: str) -> bool:
        return bool(Mark.last(self._mark(what)))

    def _mark(self, what: str) -> str:
        """New credentials start afresh."""
        return f"slack.{what}:{digest(self.agent_id, self.signing_secret, self.app_token)}"

    def session_key(self, channel: str, thread: str) -> str:
        return f"{KIND}:{self.team_id}:{channel}:{thread}"
