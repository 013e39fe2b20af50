"""Who may use an agent, and who may change it."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.models import Access, Agent, Trigger
from willow.database.loading import load
from willow.errors import Forbidden, NotFound
from willow.orgs.models import Member


def may_use(member: Member, agent: Agent) -> bool:
    return not agent.deleted and may_hear_from(member, agent)


def may_hear_from(member: Member, agent: Agent) -> bool:
    """Deleting an agent takes nobody's right to what it still owes them, such as the notes of a call."""
    if not member.is_active or member.organization_id != agent.organization_id:
        return False
    if agent.access == Access.ORGANIZATION or agent.owner_id == member.pk:
        return True
    return agent.access == Access.RESTRICTED and agent.members.filter(pk=member.pk).exists()


def require_use(member: Member, agent: Agent) -> None:
    if agent.deleted:
        raise Forbidden(f"{agent.name} has been deleted.")
    if not may_use(member, agent):
        raise Forbidden(f"You may not use {agent.name}. Its owner can give you access.")


def may_manage(member: Member, agent: Agent) -> bool:
    """Admins manage shared agents. A personal one is its owner's alone, as changing it would give its notes away."""
    if agent.deleted or member.organization_id != agent.organization_id:
        return False
    return agent.owner_id == member.pk if agent.access == Access.PERSONAL else member.is_admin


def require_manage(member: Member, agent: Agent) -> None:
    if not may_manage(member, agent):
        who = "its owner" if agent.access == Access.PERSONAL else "an admin"
        raise Forbidden(f"Only {who} can change {agent.name}.")


def may_give_up(member: Member, agent: Agent) -> bool:
    """Delete it or hand it over. An admin may do that to a personal agent once its owner has been deactivated."""
    in_charge = member.is_admin and member.organization_id == agent.organization_id and not agent.deleted
    return may_manage(member, agent) or (in_charge and not agent.owner.is_active)


def require_give_up(member: Member, agent: Agent) -> None:
    if not may_give_up(member, agent):
        require_manage(member, agent)


def visible_agents(member: Member) -> QuerySet[Agent]:
    """Those the member may use; an admin also sees that the others exist."""
    agents = Agent.objects.filter(organization_id=member.organization_id, deleted=False).select_related("organization")
    if member.is_admin:
        return agents
    chosen = Q(access=Access.RESTRICTED, pk__in=member.restricted_agents.values("pk"))
    return agents.filter(Q(access=Access.ORGANIZATION) | Q(owner=member) | chosen)


def find_agent(member: Member, slug: str) -> Agent:
    named = [member.organization_id, slug.replace("\0", " ")]
    where = "it.organization_id = %s AND it.slug = %s AND NOT it.deleted"
    agent = next(iter(load(Agent, where, named, ("organization",))), None)
    if agent and (member.is_admin or may_use(member, agent)):
        return agent
    raise NotFound("There is no such agent.")


def trigger_settings(agent_id: UUID, kind: str) -> dict[str, Any] | None:
    """None if the agent does not have that trigger."""
    return next((each.settings for each in load(Trigger, "agent_id = %s AND kind = %s", [agent_id, kind])), None)
