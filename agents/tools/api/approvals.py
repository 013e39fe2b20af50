from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router
from pydantic import BaseModel, Field

from agents.tools.approvals import wording
from agents.tools.approvals.deciding import Decision, approvals_of, decide, find_approval
from agents.tools.models import Approval, ApprovalState
from agents.tools.policy import venues
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.validation import Input

router = Router(tags=["approvals"])


class Author(BaseModel):
    name: str
    verified: bool


class ApprovalOut(BaseModel):
    id: UUID
    state: ApprovalState
    agent: str
    tool: str
    arguments: dict[str, Any]
    reason: str
    asked_by: Author
    question: str
    meeting_id: str | None = Field(description="The meeting in whose chat it was asked")
    decisions: list[Decision] = Field(description="Those open to you now")
    result: str | None
    failed: bool
    created_at: datetime
    expires_at: datetime


class Deciding(Input):
    decision: Decision


def _show(approval: Approval) -> ApprovalOut:
    call, turn = approval.call, approval.call.turn
    return ApprovalOut(
        id=approval.pk,
        state=ApprovalState(approval.state),
        agent=turn.session.agent.slug,
        tool=call.name,
        arguments=call.arguments,
        reason=approval.reason,
        asked_by=Author(name=turn.author_name, verified=turn.author_verified),
        question=approval.call.turn.question,
        meeting_id=venues[turn.kind].meeting_id(turn),
        decisions=[Decision(button["action"]) for button in wording.decisions(approval)],
        result=call.result,
        failed=call.failed,
        created_at=approval.created_at,
        expires_at=approval.expires_at,
    )


@router.get("/approvals", response=Page[ApprovalOut])
def list_approvals(
    request: ApiRequest,
    paging: Query[Paging],
    state: Query[ApprovalState | None] = None,
    meeting_id: Query[UUID | None] = None,
) -> Page[ApprovalOut]:
    """Your own, newest first. Nobody else sees them, admins included."""
    approvals = approvals_of(request.auth)
    if state:
        approvals = approvals.filter(state=state)
    if meeting_id:
        approvals = approvals.filter(call__turn__subject=str(meeting_id))
    return page(approvals, paging, _show, "-created_at")


@router.get("/approvals/{approval_id}", response=ApprovalOut)
def get_approval(request: ApiRequest, approval_id: UUID) -> ApprovalOut:
    return _show(find_approval(request.auth, approval_id))


@router.post("/approvals/{approval_id}", response=ApprovalOut)
def decide_approval(request: ApiRequest, approval_id: UUID, body: Deciding) -> ApprovalOut:
    """An allowed call runs in a moment; `result` holds what it returned."""
    decide(request.auth, approval_id, body.decision)
    return get_approval(request, approval_id)
