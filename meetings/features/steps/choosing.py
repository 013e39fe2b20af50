"""A member's after-call steps. They run with that member's tools, so nobody else sees or sets them."""

from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from agents.tools.connections import grants
from agents.tools.models import ConnectedTool
from meetings.core import access, templates
from meetings.features.steps.models import Step
from meetings.models import Meeting
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line, Text
from willow.validation import Input, Invalid

# For one template or one series, and in all.
MAX_STEPS, MAX_IN_ALL = 5, 100


class Allowed(Input):
    allowed_tools: list[Text] = Field(
        [],
        max_length=100,
        title="Allow without asking",
        description="Words spoken in the call can shape what these tools are given.",
    )


class NewStep(Allowed):
    text: Line = Field(min_length=1, max_length=1000, title="Step", description="Such as “draft a follow-up mail”.")
    template: Text = Field("", max_length=60, description="After each meeting of yours whose notes have this template.")
    meeting_id: UUID | None = Field(None, description="Or after each meeting in this meeting's series")


def steps_of(member: Member) -> QuerySet[Step]:
    return member.steps.order_by("created_at").prefetch_related("allowed")


def steps_for(meeting: Meeting) -> list[Step]:
    """Its template's, and then its series'. Of two with the same words, the series' counts."""
    steps = steps_of(meeting.bringer)
    if not steps.exists():
        return []
    of_series = Q(series=meeting.series, agent_id=meeting.agent_id)
    found = steps.filter(Q(template=templates.template_for(meeting).slug) | of_series)
    return list({step.text.casefold(): step for step in sorted(found, key=lambda step: bool(step.series))}.values())


def tools_of(member: Member) -> dict[str, ConnectedTool]:
    """Those that a step of theirs could be allowed."""
    connections = grants.visible_connections(member).order_by("slug")
    return {tool.name: tool for each in connections for tool in grants.visible_tools(member, each)}


def find_step(member: Member, step_id: UUID) -> Step:
    if step := steps_of(member).filter(pk=step_id).first():
        return step
    raise NotFound("There is no such step.")


@atomic()
def add_step(member: Member, new: NewStep) -> Step:
    if bool(new.template) == bool(new.meeting_id):
        raise Invalid({"template": "must be given, or else a meeting of a series, but not both"})
    templates.require_known(member.organization_id, new.template)
    step = Step(member=member, text=new.text, template=new.template)
    if new.meeting_id:
        meeting = access.find_meeting(member, new.meeting_id)
        access.require_bringer(member, meeting)
        if not meeting.series:
            raise Conflict("This meeting is not part of a series.")
        step.series, step.agent = meeting.series, meeting.agent
    beside = member.steps.filter(template=step.template, series=step.series, agent=step.agent)
    if step.text.casefold() in [each.text.casefold() for each in beside]:
        raise Conflict("You have that step there already.")
    if len(beside) >= MAX_STEPS:
        raise Conflict(f"A template or a series can have {MAX_STEPS} steps of yours.")
    if member.steps.count() >= MAX_IN_ALL:
        raise Conflict(f"You can have {MAX_IN_ALL} steps.")
    step.save(force_insert=True)
    allow(member, step, new)
    return step


@atomic()
def allow(member: Member, step: Step, allowed: Allowed) -> None:
    tools = tools_of(member)
    if unknown := set(allowed.allowed_tools) - tools.keys():
        raise Invalid({"allowed_tools": f"must be tools of yours, and {min(unknown)} is not"})
    step.allowed.set([tools[name] for name in allowed.allowed_tools])
    audit.record(member, "step.saved", step.pk, allowed=allowed.allowed_tools)


@atomic()
def remove_step(member: Member, step: Step) -> None:
    audit.record(member, "step.removed", step.pk)
    step.delete()
