from typing import Any

from django.conf import settings as django_settings

from agents.models import Agent, Message, Trigger
from agents.platform import platforms
from agents.triggers import TriggerKind
from meetings.chat import sending
from meetings.core import eligibility, spoken_language, templates
from meetings.features.voice import permits, speech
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
    block_is_for_all = True  # an admin allows a personal agent its voice there

    def why_ineligible(self, agent: Agent) -> str | None:
        return eligibility.why_ineligible(agent)

    def why_broken(self, trigger: Trigger) -> str:
        why = providers[django_settings.MEETING_PROVIDER].why_unready()
        return f"It can only rehearse. {why}" if why else trigger.problem

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        before = eligibility.settings_of(agent)
        allowed = max(eligibility.DEFAULT_LIMIT_MINUTES, before.limit_minutes)
        if settings["limit_minutes"] > allowed and not actor.is_admin:
            raise Forbidden(f"Only an admin can raise the time limit above {allowed} minutes.")
        if settings["speak"] and not (before.speak and before.voice == settings["voice"]):
            permits.require_choose(actor, agent)
            speech.require_voice(settings["voice"])
        templates.require_known(agent.organization_id, settings["template"])
        spoken_language.require_known(settings["language"], django_settings.MEETING_PROVIDER)
        return settings

    def choices(self, agent: Agent) -> dict[str, list[tuple[str, str]]]:
        now = eligibility.settings_of(agent)
        languages = spoken_language.choices(now.language)
        choices = {"template": templates.choices(agent.organization_id), "language": languages}
        if voices := dict(speech.voices()):
            choices["voice"] = list((voices | {now.voice: voices.get(now.voice, now.voice or "The usual")}).items())
        return choices

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        return super().describe(trigger) | _own_tools(trigger.agent)

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        can_speak = speech.is_set_up()
        allowed = can_speak and (permits.is_allowed(agent) or eligibility.settings_of(agent).speak)
        return _own_tools(agent) | {"can_speak": can_speak, "voice_allowed": allowed}

    def deliver(self, message: Message) -> None:
        sending.deliver(message)

    def undelivered(self, message: Message, failure: str) -> None:
        sending.report_undelivered(message, failure)


def _own_tools(agent: Agent) -> dict[str, Any]:
    return {"own_tools": platforms[agent.platform].own_tools_in_meetings(agent)}
