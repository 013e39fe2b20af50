from typing import Any

from django.conf import settings as django_settings

from agents.models import Agent, Message, Trigger
from agents.platform import platforms
from agents.triggers import TriggerKind
from meetings.chat import sending
from meetings.core import eligibility, spoken_language, templates
from meetings.providers.base import providers
from willow.errors import Forbidden
from willow.orgs.models import Member


class MeetingsTrigger(TriggerKind):
    name = eligibility.TRIGGER
    label = "Meetings"
    description = "Joins Zoom, Google Meet and Teams calls, answers mentions in the chat, and sends a summary."
    Settings = eligibility.MeetingSettings
    delivery_queue = "chat"
    block_template = "meetings/own_tools.html"

    def why_ineligible(self, agent: Agent) -> str | None:
        return eligibility.why_ineligible(agent)

    def why_broken(self, trigger: Trigger) -> str:
        why = providers[django_settings.MEETING_PROVIDER].why_unready()
        return f"It can only rehearse. {why}" if why else trigger.problem

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        allowed = max(eligibility.DEFAULT_LIMIT_MINUTES, eligibility.settings_of(agent).limit_minutes)
        if settings["limit_minutes"] > allowed and not actor.is_admin:
            raise Forbidden(f"Only an admin can raise the time limit above {allowed} minutes.")
        templates.require_known(agent.organization_id, settings["template"])
        spoken_language.require_known(settings["language"], django_settings.MEETING_PROVIDER)
        return settings

    def choices(self, agent: Agent) -> dict[str, list[tuple[str, str]]]:
        languages = spoken_language.choices(eligibility.settings_of(agent).language)
        return {"template": templates.choices(agent.organization_id), "language": languages}

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        return super().describe(trigger) | self.block_context(trigger.agent, trigger)

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        return {"own_tools": platforms[agent.platform].own_tools_in_meetings(agent)}

    def deliver(self, message: Message) -> None:
        sending.deliver(message)

    def undelivered(self, message: Message, failure: str) -> None:
        sending.report_undelivered(message, failure)
