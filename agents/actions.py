"""Making and changing agents."""

import base64
import secrets
from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db import IntegrityError
from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import slugify
from pydantic import Field

from agents.access import require_manage
from agents.models import Access, Agent
from agents.platform import destination_of, platforms
from agents.triggers import trigger_kinds
from willow.errors import Conflict, Forbidden
from willow.orgs import audit
from willow.orgs.actions import Name, access_changed
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text, digest
from willow.validation import Input, Invalid, validate

Instructions = Annotated[Text, Field(max_length=20_000)]
MemberIds = Annotated[list[UUID], Field(max_length=1000, description="Who may use a restricted agent")]

# Sent with `agent` and `actor`, inside the transaction, when its turns will go somewhere else.
moved = Signal()


class NewAgent(Input):
    name: Name = Field(min_length=1)
    slug: str | None = Field(None, pattern=r"^[a-z0-9][a-z0-9_-]*$", max_length=60)
    platform: Text
    config: dict[str, Any] = {}
    instructions: Instructions = ""
    memory: bool = True
    access: Access = Access.ORGANIZATION
    members: MemberIds = []


class AgentChange(Input):
    name: Name | None = Field(None, min_length=1)
    platform: Text | None = None
    config: dict[str, Any] | None = Field(None, description="Replaces the whole configuration")
    instructions: Instructions | None = None
    memory: bool | None = None
    access: Access | None = None
    members: MemberIds | None = None


class Rotation(Input):
    overlap_hours: int = Field(
        24,
        ge=0,
        le=30 * 24,
        title="Hours of overlap",
        description="Both secrets sign for this long. Choose 0 if the old secret has leaked.",
    )

    def overlap_ends(self) -> datetime:
        return timezone.now() + timedelta(hours=self.overlap_hours)


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


@atomic()
def create_agent(actor: Member, new: NewAgent) -> Agent:
    agent = Agent(
        organization=actor.organization,
        owner=actor,
        signing_secret=new_signing_secret(),
        **new.model_dump(exclude={"members", "slug"}),
    )
    # A name in another script leaves no slug.
    agent.slug = new.slug or slugify(new.name)[:60] or f"agent-{digest(new.name)[:6]}"
    _check(actor, agent)
    try:
        agent.save(force_insert=True)
    except IntegrityError:
        raise Conflict(f"There is already an agent with the slug {agent.slug}. Choose another name or slug.") from None
    _choose_members(agent, new.members)
    for kind in trigger_kinds:
        if kind.on_new_agents:
            agent.triggers.create(kind=kind.name, added_by=actor)
    audit.record(actor, "agent.created", agent.pk)
    return agent


@atomic()
def change_agent(actor: Member, agent: Agent, change: AgentChange) -> None:
    require_manage(actor, agent)
    agent.refresh_from_db(from_queryset=Agent.objects.select_for_update(no_key=True))
    before = destination_of(agent)
    fields = change.model_dump(exclude_none=True, exclude={"members"})
    if fields.get("platform", agent.platform) != agent.platform:
        fields.setdefault("config", {})
    for field, value in fields.items():
        setattr(agent, field, value)
    _check(actor, agent)
    if has_moved := destination_of(agent).key != before.key:
        agent.moves.append({"at": timezone.now().isoformat(), "by": str(actor.pk), "from": before._asdict()})
    agent.save()
    if has_moved:
        moved.send(None, agent=agent, actor=actor)
    if change.members is not None:
        _choose_members(agent, change.members)
    audit.record(actor, "agent.changed", agent.pk, fields=sorted(change.model_fields_set))
    access_changed.send(None, organization_id=agent.organization_id, agent_id=agent.pk)


def _check(actor: Member, agent: Agent) -> None:
    if agent.access != Access.PERSONAL and not actor.is_admin:
        raise Forbidden("Only an admin can share an agent. You can make one whose access is `personal`.")
    if agent.platform not in platforms:
        raise Invalid({"platform": f"must be one of {', '.join(each.name for each in platforms)}"})
    try:
        config = validate(platforms[agent.platform].Config, agent.config)
    except Invalid as invalid:
        raise Invalid({f"config.{field}".rstrip("."): why for field, why in invalid.fields.items()}) from None
    agent.config = config.model_dump(mode="json", exclude_defaults=True)


def _choose_members(agent: Agent, ids: list[UUID]) -> None:
    members = agent.organization.members.filter(pk__in=ids)
    if len(members) != len(set(ids)):
        raise Invalid({"members": "must be ids of this organization's members"})
    agent.members.set(members)
