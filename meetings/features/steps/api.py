from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Router, Status
from pydantic import BaseModel, Field

from meetings.core import access
from meetings.features.steps import changes, choosing
from meetings.features.steps.models import RunState, Step
from willow.api.auth import ApiRequest
from willow.api.paging import Page
from willow.validation import Input

router = Router(tags=["before and after"])


class StepOut(BaseModel):
    id: UUID
    text: str
    template: str | None
    series: str | None = Field(description="The same for the steps of one series")
    allowed_tools: list[str]


class ReplyOut(BaseModel):
    step: str
    text: str | None = Field(description="Null while the agent works on it")


class ChangeOut(BaseModel):
    id: int
    step: str
    tool: str
    arguments: dict[str, Any]
    state: str = Field(description="`waiting`, `allowed`, `done`, `failed`, `unknown` or `not run`")
    result: str | None
    caution: str | None


class RunOut(BaseModel):
    state: RunState
    expires_at: datetime | None
    replies: list[ReplyOut]
    changes: list[ChangeOut] = Field(description="Those that need your approval")


class StepsDecision(Input):
    allow: list[int] = Field(description="The ids of the changes to make. The others are refused")


def _show(step: Step) -> StepOut:
    tools = sorted(tool.name for tool in step.allowed.all())
    return StepOut(
        id=step.pk, text=step.text, template=step.template or None, series=step.series or None, allowed_tools=tools
    )


@router.get("/steps", response=Page[StepOut])
def list_steps(request: ApiRequest) -> Page[StepOut]:
    return Page(items=list(map(_show, choosing.steps_of(request.auth))), next_cursor=None)


@router.post("/steps", response={201: StepOut})
def add_step(request: ApiRequest, body: choosing.NewStep) -> Status[StepOut]:
    """Something to do with your tools after each meeting that you bring, of one template or one series."""
    return Status(201, _show(choosing.add_step(request.auth, body)))


@router.patch("/steps/{step_id}", response=StepOut)
def change_step(request: ApiRequest, step_id: UUID, body: choosing.Allowed) -> StepOut:
    """Its words cannot change, since tools were allowed for those very words."""
    choosing.allow(request.auth, step := choosing.find_step(request.auth, step_id), body)
    return _show(step)


@router.delete("/steps/{step_id}", response={204: None})
def remove_step(request: ApiRequest, step_id: UUID) -> Status[None]:
    choosing.remove_step(request.auth, choosing.find_step(request.auth, step_id))
    return Status(204, None)


@router.get("/meetings/{meeting_id}/steps", response=RunOut)
def get_run(request: ApiRequest, meeting_id: UUID) -> RunOut:
    run = changes.find_run(request.auth, access.find_meeting(request.auth, meeting_id))
    held = [
        ChangeOut(
            id=each.pk,
            step=each.call.turn.text,
            tool=each.call.name,
            arguments=each.call.arguments,
            state=changes.outcome(each),
            result=each.call.result,
            caution=changes.caution(each) or None,
        )
        for each in changes.changes_of(run)
    ]
    replies = [ReplyOut(step=turn.text, text=turn.data.get("reply")) for turn in run.turns]
    return RunOut(state=RunState(run.state), expires_at=run.expires_at, replies=replies, changes=held)


@router.post("/meetings/{meeting_id}/steps/decision", response={204: None})
def decide(request: ApiRequest, meeting_id: UUID, body: StepsDecision) -> Status[None]:
    changes.decide(request.auth, access.find_meeting(request.auth, meeting_id), body.allow)
    return Status(204, None)
