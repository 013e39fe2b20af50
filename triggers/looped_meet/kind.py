import secrets
from typing import Any

from pydantic import Field

from agents.access import trigger_settings
from agents.models import Agent, Message, Trigger
from agents.triggers import TriggerKind
from meetings.core.eligibility import why_ineligible
from triggers.looped_meet import delivery
from triggers.looped_meet.instance import KIND
from willow.live import role
from willow.net.http_client import UserUrl
from willow.orgs.models import Member
from willow.validation import Input


class MeetSettings(Input):
    url: UserUrl = Field(title="Meet's address", description="Such as https://meet.acme.example")
    registration_token: str = Field(
        pattern=r"^lreg_[0-9a-f]{32}$",
        repr=False,
        description="From a Meet admin. It starts with lreg_",
        json_schema_extra={"sent_to": ["url"]},
    )


class MeetTrigger(TriggerKind):
    name = KIND
    label = "Looped Meet"
    description = "Answers in a Looped Meet instance's calls and channels, with the tools of whoever adds this trigger."
    Settings = MeetSettings
    delivery_queue = "chat"
    block_template = "meet/block.html"

    def why_ineligible(self, agent: Agent) -> str | None:
        return why_ineligible(agent)

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        """Meet is given `socket_token` to call Willow with. Another instance or registration gets a new one."""
        stored = trigger_settings(agent.pk, KIND) or {}
        same = settings.items() <= stored.items()
        return {**settings, "socket_token": stored["socket_token"] if same else secrets.token_hex(32)}

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        return {
            "url": trigger.settings["url"],
            "socket_url": role.address(KIND, trigger.pk),
            "acts_as": trigger.added_by.email,
        }

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        return {"meet": trigger and self.describe(trigger)}

    def deliver(self, message: Message) -> None:
        delivery.deliver(message)
