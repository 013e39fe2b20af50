import re
import secrets
from typing import Any, Literal

from django.conf import settings as server_settings
from pydantic import Field

from agents.models import Agent, Message, Notice, Trigger
from agents.triggers import TriggerKind
from triggers.email import sending
from triggers.email.models import TRIGGER, Mailbox
from triggers.email.reading.headers import ADDRESS
from triggers.email.transports import webhooks
from triggers.email.transports.base import transport_of, transports
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.text import Text
from willow.validation import Input, Invalid

NAME = re.compile(r"[a-z0-9](?:[._-]?[a-z0-9_-]){0,63}")
RESERVED = ("abuse", "mailer-daemon", "postmaster")


WAYS = [("server", "An address on this server"), ("google", "Google Workspace"), ("microsoft", "Microsoft 365")]
GOOGLE: dict[str, Any] = {"when": "way=google"}
MICROSOFT: dict[str, Any] = {"when": "way=microsoft"}


class EmailSettings(Input):
    way: Literal["server", "google", "microsoft"] = Field(
        "server", title="Mailbox", description="An address on this server, or an account that the agent has of its own."
    )
    address: Text = Field("", max_length=254, description="An account's address. On this server, blank uses the slug.")
    google_key: Text = Field(
        "", max_length=10_000, repr=False, description="The whole JSON key file.", json_schema_extra=GOOGLE
    )
    microsoft_tenant: str = Field("", pattern=r"^([A-Za-z0-9][A-Za-z0-9.-]{2,99})?$", json_schema_extra=MICROSOFT)
    microsoft_client_id: Text = Field("", max_length=100, title="Microsoft client ID", json_schema_extra=MICROSOFT)
    microsoft_secret: Text = Field(
        "", max_length=500, repr=False, title="Microsoft client secret", json_schema_extra=MICROSOFT
    )
    trust_exchange: bool = Field(
        False,
        title="Believe mail that Exchange marks as internal",
        description="Mail inside a tenant is seldom signed, so its sender must otherwise confirm it.",
        json_schema_extra=MICROSOFT,
    )


class EmailTrigger(TriggerKind):
    name = TRIGGER
    label = "Email"
    description = "Members can write to the agent and, with Meetings on, invite its address to an event."
    Settings = EmailSettings
    delivery_queue = "mail"
    private_rank = 20
    block_template = "email/block.html"
    block_is_for_all = True

    def prepare(self, actor: Member, agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
        given = settings["address"].lower()
        name = _name_on_server(agent, given) if settings["way"] == "server" else _account_address(given)
        stored = {**settings, "address": name}
        transports[settings["way"]].check(stored)
        address = Mailbox(name=name).address
        if _is_taken(name, agent) or Member.objects.filter(email=address).exists():
            raise Conflict(f"{address} belongs to a member or to another agent. The agent needs one of its own.")
        return stored

    def why_broken(self, trigger: Trigger) -> str:
        why = transports[way := trigger.settings["way"]].why_unready()
        if not why and way == "server" and not (server_settings.EMAIL_SQS_URL or webhooks.is_open()):
            return "No mail can come in. The operator must set EMAIL_SQS_URL, or WEBHOOK_SECRET in EMAIL_ANYMAIL."
        return why or trigger.problem

    def choices(self, agent: Agent) -> dict[str, list[tuple[str, str]]]:
        return {"way": WAYS}

    def describe(self, trigger: Trigger) -> dict[str, Any]:
        shown = {name: value for name, value in trigger.settings.items() if EmailSettings.model_fields[name].repr}
        why = transport_of(trigger.mailbox).why_unready()
        return {**shown, "address": "" if why else trigger.mailbox.address, "problem": self.why_broken(trigger)}

    def block_context(self, agent: Agent, trigger: Trigger | None) -> dict[str, Any]:
        if trigger is None:
            return {"mail_unready": transports["server"].why_unready()}
        return {
            "mail_unready": transport_of(trigger.mailbox).why_unready(),
            "mail_address": trigger.mailbox.address,
            "takes_invitations": agent.triggers.filter(kind="meetings").exists(),
        }

    def deliver(self, message: Message) -> None:
        sending.deliver(message)

    def send_privately(self, notice: Notice) -> bool:
        return sending.send_privately(notice)


def _name_on_server(agent: Agent, given: str) -> str:
    name = given.removesuffix(f"@{server_settings.EMAIL_AGENT_DOMAIN}")
    if name and (not NAME.fullmatch(name) or len(name) > 64 or name in RESERVED):
        raise Invalid({"address": "must be a plain name on this server's agent domain, such as notes"})
    current = Mailbox.objects.filter(agent=agent).exclude(name__contains="@").values_list("name", flat=True).first()
    # Slugs are unique only within an organization.
    free = not _is_taken(agent.slug, agent) and agent.slug not in RESERVED
    return name or current or (agent.slug if free else f"{agent.slug[:57]}-{secrets.token_hex(3)}")


def _account_address(given: str) -> str:
    if not ADDRESS.fullmatch(given) or given.endswith(f"@{server_settings.EMAIL_AGENT_DOMAIN}"):
        raise Invalid({"address": "must be the account's own email address"})
    return given


def _is_taken(name: str, agent: Agent) -> bool:
    return Mailbox.objects.filter(name=name).exclude(agent=agent).exists()
