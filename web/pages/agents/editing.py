"""Listing, making and changing agents."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from pydantic import Field

from agents.access import find_agent, may_manage, may_use, require_manage, visible_agents
from agents.actions import AgentChange, Instructions, MemberIds, NewAgent, change_agent, create_agent
from agents.models import Access, Agent, Trigger
from agents.platform import platforms
from agents.triggers import trigger_kinds
from web.forms import Form
from web.once import show_once, shown_once
from web.views import PageRequest, done, paged
from willow.errors import Conflict
from willow.orgs.actions import Name
from willow.orgs.deleted import members_of
from willow.validation import Input, Invalid

ACCESS = {
    Access.ORGANIZATION: "Everyone in the organization",
    Access.RESTRICTED: "Chosen members",
    Access.PERSONAL: "Only its owner",
}


class Details(Input):
    name: Name = Field(min_length=1, description="People see this name in the call, and mention it in the chat.")
    instructions: Instructions = Field("", description="Who it is, and how it should answer.")
    memory: bool = Field(True, title="Remember between conversations", description="Memory is always off in meetings.")
    access: Access = Field(title="Who may use it")
    members: MemberIds = Field([], title="Chosen members", description="Its owner may always use it.")
    platform: str = Field(description="What does its thinking.")


class AgentForm:
    """The agent's details, and a form for each platform's configuration, of which the chosen one counts."""

    def __init__(self, request: PageRequest, agent: Agent | None) -> None:
        member = request.user
        initial = {**vars(agent), "members": list(agent.members.values_list("pk", flat=True))} if agent else {}
        self.details = Form(Details, request, initial)
        self.details.offer("access", [each for each in ACCESS.items() if member.is_admin or each[0] == Access.PERSONAL])
        members = members_of(member.organization).order_by("email")
        self.details.offer("members", [(each.pk, each.display_name) for each in members])
        self.details.offer("platform", [(platform.name, platform.label) for platform in platforms])
        self.configs = {
            platform.name: Form(
                platform.Config,
                request,
                dict(platform.Config.model_construct(**agent.config))
                if agent and agent.platform == platform.name
                else {},
                prefix=platform.name,
                submitted=self.details.submitted and self.details.fields["platform"].value == platform.name,
            )
            for platform in platforms
        }

    @property
    def status(self) -> int:
        return max(self.details.status, *(config.status for config in self.configs.values()))

    def cleaned(self) -> dict[str, Any] | None:
        """None when something is wrong, which the forms then show."""
        fields: dict[str, Any] = {}
        for config in self.configs.values():
            if config.submitted:
                with config:
                    config.cleaned()
                    fields["config"] = config.data()
        with self.details:
            fields |= self.details.cleaned()
        return fields if self.status == 200 else None


def _badge(trigger: Trigger) -> tuple[str, bool]:
    kind = trigger_kinds[trigger.kind]
    return kind.label, bool(kind.why_ineligible(trigger.agent) or kind.why_broken(trigger))


def agents(request: PageRequest) -> HttpResponse:
    page = paged(request, visible_agents(request.user).prefetch_related("triggers").order_by("name", "pk"))
    rows = [
        {
            "agent": agent,
            "platform": platforms[agent.platform].label,
            "access": ACCESS[Access(agent.access)],
            "triggers": sorted(map(_badge, agent.triggers.all())),
        }
        for agent in page
    ]
    return render(request, "web/agents/list.html", {"page": page, "rows": rows})


def agent_home(request: PageRequest, slug: str) -> HttpResponse:
    return redirect("chat" if may_use(request.user, find_agent(request.user, slug)) else "triggers", slug)


@contextmanager
def _twins() -> Iterator[None]:
    try:
        yield
    except Conflict:
        raise Invalid({"name": "must differ from every other agent's"}) from None


def new_agent(request: PageRequest) -> HttpResponse:
    form = AgentForm(request, None)
    if form.details.submitted and (fields := form.cleaned()):
        with form.details, _twins():
            agent = create_agent(request.user, NewAgent(**fields))
            if platforms[agent.platform].signs_turns:
                return show_once(request, agent.signing_secret, "signing_secret", agent.slug)
            return done(request, f"{agent.name} is ready. Add a trigger to reach it elsewhere.", "triggers", agent.slug)
    return render(request, "web/agents/new.html", {"form": form}, status=form.status)


def agent_settings(request: PageRequest, slug: str) -> HttpResponse:
    agent = find_agent(request.user, slug)
    require_manage(request.user, agent)
    form = AgentForm(request, agent)
    if form.details.submitted and (fields := form.cleaned()):
        with form.details, _twins():
            changed = find_agent(request.user, slug)  # a refused change must not show in the page's heading
            change_agent(request.user, changed, AgentChange(**fields))
            if changed.platform != agent.platform and platforms[changed.platform].signs_turns:
                return show_once(request, changed.signing_secret, "signing_secret", slug)
            return done(request, "Saved.", "agent_settings" if may_manage(request.user, changed) else "agent", slug)
    return render(request, "web/agents/settings.html", {"agent": agent, "form": form}, status=form.status)


def signing_secret(request: PageRequest, slug: str) -> HttpResponse:
    agent = find_agent(request.user, slug)
    require_manage(request.user, agent)
    return render(request, "web/agents/secret.html", {"agent": agent, "secret": shown_once(request)})
