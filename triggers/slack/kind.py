from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from agents.models import Agent, Message, Notice, Session, Trigger
from agents.triggers import TriggerKind
from triggers.slack import checks, client, delivery, startup
from triggers.slack.install import KIND, Install, events_url
from triggers.slack.manifest import creation_link
from willow.doctor import has_public_address
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox.jobs import Retry
from willow.validation import Input, Invalid

PREFIXES = {"bot_token": "xoxb-", "app_token": "xapp-"}


class SlackSettings(Input):
    bot_token: str = Field(
        min_length=1,
        max_length=300,
        repr=False,
        description="The Bot User OAuth Token, under OAuth & Permissions. It starts with xoxb-",
    )
    signing_secret: str = Field("", max_length=300, repr=False, description="Under Basic Information")
    app_token: str = Field("", max_length=300, repr=False, description="Only for Socket Mode. It starts with xapp-")

    @field_validator("*")
    @classmethod
    def _in_its_own_field(cls, value: str, info: ValidationInfo) -> str:
        prefix = PREFIXES.get(info.field_name or "", "")
        if not all("!" <= character <= "~" for character in value):
            raise ValueError("holds a space or another stray character; copy it again with Slack's Copy button")
        if value and not value.startswith(prefix):
            raise ValueError(f"must start with {prefix}")
        if not prefix and value.startswith(("xox", "xapp-")):
            raise ValueError("is a token; the signing secret is under Basic Information")
        return value

    @model_validator(mode="after")
    def _can_hear(self) -> Self:
        if not self.signing_secret and not self.app_token:
            raise ValueError("Give the signing_secret, or an app_token for Socket Mode.")
        return self


class SlackTrigger(TriggerKind):
    name = KIND
    label = "Slack"
    description = "Members mention or message the agent in Slack. Answers and summaries arrive in that thread."
    Settings = SlackSettings
    delivery_queue = "default"
    shows_status = True
    private_rank = 10
    block_template = "slack/block.html"

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        bot = _try("bot_token", settings["bot_token"], "auth.test")
        if app_token := settings["app_token"]:
            _try("app_token", app_token, "apps.connections.open", app_token=app_token)
        others = Trigger.objects.filter(kind=KIND, agent__organization_id=agent.organization_id).exclude(agent=agent)
        if any(Install.of(other).bot_user_id == bot["user_id"] for other in others):
            raise Conflict("Another agent already uses that Slack app. Each agent needs its own.")
        startup.load_bolt()
        return {
            **settings,
            "workspace": bot.get("team", ""),
            "team_id": bot["team_id"],
            "enterprise_id": bot.get("enterprise_id") or "",
            "bot_id": bot.get("bot_id", ""),
            "bot_user_id": bot["user_id"],
        }

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        install = Install.of(trigger)
        return {
            "events_url": events_url(trigger.agent_id),
            "workspace": install.workspace,
            "socket_mode": bool(install.app_token),
        }

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        finding = checks.check(Install.of(trigger)) if trigger else None
        return {
            "http_link": creation_link(agent),
            "socket_link": creation_link(agent, socket_mode=True),
            "reachable": has_public_address(),
            "finding": finding,
            "broken": finding and finding.state == "broken",
        }

    def is_private(self, session: Session) -> bool:
        return str(session.place["channel"]).startswith("D")  # a direct message

    def opens_meeting(self, session: Session) -> bool:
        return not self.is_private(session)

    def deliver(self, message: Message) -> None:
        delivery.to_thread(message)

    def send_privately(self, notice: Notice) -> bool:
        return delivery.to_member(notice)


def _try(field: str, token: str, method: str, **arguments: str) -> client.Json:
    try:
        return client.call(token, method, timeout=checks.TIMEOUT_SECONDS, **dict[str, Any](arguments))
    except client.Refused as refused:
        raise Invalid({field: f"Slack does not accept it ({refused.code})"}) from None
    except Retry as why:
        raise Conflict(f"{why} Nothing was saved; try again.") from None
