"""Making and changing agents."""

import base64
import secrets
from datetime import datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db import IntegrityError
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone
from django.utils.text import slugify
from pydantic import Field

from agents.access import require_give_up, require_manage, visible_agents
from agents.messages import notify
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
# Sent with `agent`, inside the transaction.
deleted = Signal()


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


class NewOwner(Input):
    owner_id: UUID = Field(title="New owner")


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
    _check(actor, agent)
    if not new.slug:
        _require_free_name(actor, agent)
    agent.slug = new.slug or _free_slug(agent)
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
    stored = {field: getattr(agent, field) for field in (*fields, "config")}
    if fields.get("platform", agent.platform) != agent.platform:
        fields.setdefault("config", {})
    for field, value in fields.items():
        setattr(agent, field, value)
    _check(actor, agent)
    changed = {field for field, value in stored.items() if getattr(agent, field) != value}
    if changed & {"name", "access"}:
        _require_free_name(actor, agent)
    if has_moved := destination_of(agent).key != before.key:
        agent.moves.append({"at": timezone.now().isoformat(), "by": str(actor.pk), "from": before._asdict()})
    agent.save()
    if has_moved:
        moved.send(None, agent=agent, actor=actor)
    if change.members is not None and set(change.members) != set(agent.members.values_list("pk", flat=True)):
        _choose_members(agent, change.members)
        changed.add("members")
    if changed:
        audit.record(actor, "agent.changed", agent.pk, fields=sorted(changed))
    access_changed.send(None, organization_id=agent.organization_id, agent_id=agent.pk)


@atomic()
def hand_over(actor: Member, agent: Agent, handover: NewOwner) -> None:
    """Conversations, memory and meetings belong to members and not to the agent, so the new owner gets none."""
    agent.refresh_from_db(from_queryset=Agent.objects.select_for_update(no_key=True))
    require_give_up(actor, agent)
    if not (owner := agent.organization.members.filter(pk=handover.owner_id, is_active=True).first()):
        raise Invalid({"owner_id": "must be an active member of this organization"})
    if owner != agent.owner:
        agent.owner, agent.handed_over_at = owner, timezone.now()
        agent.save(update_fields=["owner", "handed_over_at"])
        audit.record(actor, "agent.handed_over", agent.pk, to=str(owner.pk))
        access_changed.send(None, organization_id=agent.organization_id, agent_id=agent.pk)
        if owner != actor:
            notify(owner, agent, f"{actor.display_name} made you the owner of {agent.name}.")


@atomic()
def delete_agent(actor: Member, agent: Agent) -> None:
    """Cancels its bookings and pulls its bots. Its meetings stay."""
    agent.refresh_from_db(from_queryset=Agent.objects.select_for_update(no_key=True))
    require_give_up(actor, agent)
    retire(agent)
    audit.record(actor, "agent.deleted", agent.pk)


def retire(agent: Agent) -> None:
    agent.deleted, agent.instructions = True, ""
    agent.save(update_fields=["deleted", "instructions"])
    access_changed.send(None, organization_id=agent.organization_id, agent_id=agent.pk)
    agent.triggers.all().delete()
    deleted.send(None, agent=agent)


def _require_free_name(actor: Member, agent: Agent) -> None:
    """Someone else's personal agent is never beside it, and a refusal would give that away."""
    beside = visible_agents(actor).filter(~Q(access=Access.PERSONAL) | Q(owner=agent.owner_id)).exclude(pk=agent.pk)
    if agent.name.casefold() in map(str.casefold, beside.values_list("name", flat=True)):
        raise Conflict(f"There is already an agent named {agent.name}. Choose another name.")


def _free_slug(agent: Agent) -> str:
    slug = slugify(agent.name)[:60] or f"agent-{digest(agent.name)[:6]}"  # a name in another script leaves none
    taken = agent.organization.agents.filter(slug=slug, deleted=False).exists()
    return f"{slug[:55]}-{secrets.token_hex(2)}" if taken else slug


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
