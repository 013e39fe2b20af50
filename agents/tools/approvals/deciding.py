"""A member's answer to an approval, however it arrives."""

from enum import StrEnum
from functools import partial
from uuid import UUID

from django.db.models import QuerySet

from agents.access import require_use
from agents.buttons import ButtonAction
from agents.tools import calls
from agents.tools.approvals import wording
from agents.tools.approvals.asking import still_open
from agents.tools.approvals.settling import WITH_CALL, settle_approval
from agents.tools.models import Approval, ApprovalState
from agents.tools.policy import venues
from willow.errors import Conflict, NotFound
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


class Decision(StrEnum):
    ALLOW_ONCE = "allow_once"
    ALLOW_FOR_MEETING = "allow_for_meeting"
    REFUSE = "refuse"


def approvals_of(member: Member) -> QuerySet[Approval]:
    return member.approvals.select_related(*WITH_CALL)


def waiting_for(member: Member) -> QuerySet[Approval]:
    """The oldest first."""
    return still_open().filter(member=member).select_related(*WITH_CALL).order_by("created_at")


def find_approval(member: Member, approval_id: UUID | str) -> Approval:
    try:
        return approvals_of(member).get(pk=UUID(str(approval_id)))
    except ValueError, Approval.DoesNotExist:
        raise NotFound("There is no such approval.") from None


@atomic()
def decide(member: Member, approval_id: UUID | str, decision: Decision) -> str:
    approval = find_approval(member, approval_id)
    call, for_meeting = approval.call, decision == Decision.ALLOW_FOR_MEETING
    state = ApprovalState.REFUSED if decision == Decision.REFUSE else ApprovalState.ALLOWED
    if state == ApprovalState.ALLOWED:
        require_use(member, call.turn.session.agent)
    if not still_open().filter(pk=approval.pk).update(state=state, for_meeting=for_meeting):
        decided = approval.state in (ApprovalState.ALLOWED, ApprovalState.REFUSED) or approval.is_open
        raise Conflict("You have answered this already." if decided else "This approval has expired.")
    if for_meeting and not wording.may_allow_for_meeting(approval):
        raise Conflict("Only a read-only tool can be allowed for the rest of a meeting, and only while that goes on.")
    calls.record(call.turn, f"approval.{state}", call.name, approval=str(approval.pk), for_meeting=for_meeting)
    member.notices.filter(key=approval.notice_key, kind="approval").update(buttons=[wording.page_button(approval)])
    settle_approval.enqueue(approval.pk, owner=member.organization_id)
    if for_meeting:
        alike = still_open().filter(member=member, call__tool=call.tool, call__turn__subject=call.turn.subject)
        for other in alike.values_list("pk", flat=True):
            decide(member, other, Decision.ALLOW_ONCE)
    if state == ApprovalState.REFUSED:
        return f"Refused. {call.name} will not run."
    if not venues[call.turn.kind].is_open(call.turn):
        return "Allowed. The agent can no longer answer in that meeting, so the result will come to you."
    how_long = "for the rest of this meeting" if for_meeting else "once"
    return f"Allowed {how_long}. The agent will answer where it was asked."


BUTTON_ACTIONS = [ButtonAction(decision.value, partial(decide, decision=decision)) for decision in Decision]
