from typing import Any
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field, RootModel

from agents import actions
from agents.access import find_agent, may_manage, require_manage, visible_agents
from agents.models import Access, Agent
from agents.platform import platforms
from agents.triggers import put_trigger, remove_trigger, trigger_kinds
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.errors import NotFound
from willow.net.http_server import parse_json
from willow.orgs.models import Member

router = Router(tags=["agents"])

ANY_OBJECT = {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}}}}}


class AgentOut(BaseModel):
    slug: str
    name: str
    platform: str
    access: Access
    owner_id: UUID
    triggers: list[str]
    memory: bool
    instructions: str | None = Field(None, description="For those who manage it, as are `config` and `members`")
    config: dict[str, Any] | None = None
    members: list[UUID] | None = None
    signing_secret: str | None = Field(None, description="Shown once, for a platform whose turns are signed")


class TriggerOut(RootModel[dict[str, Any]]):
    """`kind`, `problem` and the trigger's own settings."""


def _show(agent: Agent, member: Member, *, with_secret: bool = False) -> AgentOut:
    platform = platforms[agent.platform]
    shown = AgentOut(
        slug=agent.slug,
        name=agent.name,
        platform=agent.platform,
        access=Access(agent.access),
        owner_id=agent.owner_id,
        triggers=sorted(trigger.kind for trigger in agent.triggers.all()),
        memory=agent.memory,
        signing_secret=agent.signing_secret if with_secret and platform.signs_turns else None,
    )
    if may_manage(member, agent):
        shown.instructions, shown.config = agent.instructions, platform.shown_config(agent)
        shown.members = [chosen.pk for chosen in agent.members.all()]
    return shown


@router.get("/agents", response=Page[AgentOut])
def list_agents(request: ApiRequest, paging: Query[Paging]) -> Page[AgentOut]:
    agents = visible_agents(request.auth).prefetch_related("triggers", "members")
    return page(agents, paging, lambda agent: _show(agent, request.auth), "created_at")


@router.post("/agents", response={201: AgentOut})
def create_agent(request: ApiRequest, body: actions.NewAgent) -> Status[AgentOut]:
    return Status(201, _show(actions.create_agent(request.auth, body), request.auth, with_secret=True))


@router.get("/agents/{slug}", response=AgentOut)
def get_agent(request: ApiRequest, slug: str) -> AgentOut:
    return _show(find_agent(request.auth, slug), request.auth)


@router.patch("/agents/{slug}", response=AgentOut)
def change_agent(request: ApiRequest, slug: str, body: actions.AgentChange) -> AgentOut:
    agent = find_agent(request.auth, slug)
    actions.change_agent(request.auth, agent, body)
    return _show(agent, request.auth, with_secret=body.platform is not None)


@router.put("/agents/{slug}/owner", response={204: None})
def hand_over(request: ApiRequest, slug: str, body: actions.NewOwner) -> Status[None]:
    """The new owner gets none of its earlier conversations, memory or meetings."""
    actions.hand_over(request.auth, find_agent(request.auth, slug), body)
    return Status(204, None)


@router.delete("/agents/{slug}", response={204: None})
def delete_agent(request: ApiRequest, slug: str) -> Status[None]:
    """Cancels its bookings and pulls its bots. Its meetings stay."""
    actions.delete_agent(request.auth, find_agent(request.auth, slug))
    return Status(204, None)


@router.get("/agents/{slug}/triggers/{kind}", response=TriggerOut)
def get_trigger(request: ApiRequest, slug: str, kind: str) -> TriggerOut:
    agent = find_agent(request.auth, slug)
    require_manage(request.auth, agent)
    if not (trigger := agent.triggers.filter(kind=trigger_kinds[kind].name).first()):
        raise NotFound(f"{agent.name} does not have that trigger.")
    return TriggerOut({"kind": kind, "problem": trigger.problem, **trigger_kinds[kind].describe(trigger)})


@router.put("/agents/{slug}/triggers/{kind}", response=TriggerOut, openapi_extra=ANY_OBJECT)
def save_trigger(request: ApiRequest, slug: str, kind: str) -> TriggerOut:
    """The body holds the trigger's settings; `{}` takes the defaults."""
    put_trigger(request.auth, find_agent(request.auth, slug), kind, parse_json(request.body or b"{}"))
    return get_trigger(request, slug, kind)


@router.delete("/agents/{slug}/triggers/{kind}", response={204: None})
def delete_trigger(request: ApiRequest, slug: str, kind: str) -> Status[None]:
    """Removing `meetings` cancels the agent's future joins and pulls its live bots."""
    remove_trigger(request.auth, find_agent(request.auth, slug), kind)
    return Status(204, None)
