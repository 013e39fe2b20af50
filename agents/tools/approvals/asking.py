"""A call that needs approval ends its turn, so that nobody else waits behind it."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents.briefing import Reply
from agents.kinds import turn_kinds
from agents.models import Turn
from agents.tools import calls, policy
from agents.tools.approvals import wording
from agents.tools.approvals.settling import settle_approval, tell_member
from agents.tools.base import Result
from agents.tools.catalog import AnyTool
from agents.tools.models import Approval, ApprovalState
from agents.turns import finish_turn, wake
from willow.errors import Refusal
from willow.outbox.transactions import atomic

LASTS = timedelta(hours=24)
# In one conversation, so that a room cannot flood its bringer's phone.
MAX_OPEN = 10
# Nobody reads more than this before pressing a button.
MAX_SHOWN_CHARS = 10_000


def still_open(now: datetime | None = None) -> QuerySet[Approval]:
    return Approval.objects.filter(state=ApprovalState.OPEN, expires_at__gt=now or timezone.now())


def ask(turn: Turn, tool: AnyTool, arguments: dict[str, Any], reason: str) -> Result:
    if len(wording.exact(arguments)) > MAX_SHOWN_CHARS:
        raise Refusal(f"This call needs approval, so its arguments must fit in {MAX_SHOWN_CHARS:,} characters.")
    who, queue = turn.member.display_name, turn_kinds[turn.kind].queue
    waiting = still_open().filter(member=turn.member, call__turn__session=turn.session_id)
    with atomic():
        call, new = calls.note_call(turn, tool, arguments, started=False)
        if not new:
            return calls.outcome(call)
        if waiting.filter(call__fingerprint=call.fingerprint).exists():
            call.delete()
        elif waiting.count() >= MAX_OPEN:
            raise Refusal(f"{who} has {MAX_OPEN} calls from here to approve already, so this one was not asked for.")
        else:
            approval = Approval.objects.create(
                call=call, member=turn.member, reason=reason, expires_at=timezone.now() + LASTS
            )
            calls.record(turn, "approval.asked", tool.name, approval=str(approval.pk))
            buttons = [*wording.decisions(approval), wording.page_button(approval)]
            tell_member(approval, wording.request(approval), kind="approval", buttons=buttons)
            settle_approval.enqueue(approval.pk, at=approval.expires_at, queue=queue, owner=turn.member.organization_id)
        # Willow says this itself: the model might claim that the call was made.
        if policy.in_meeting(turn):
            finish_turn(turn, Reply(f"I'm asking {who} privately to approve that. I'll answer here when I hear back."))
        else:
            finish_turn(turn, Reply(f"I need your approval to use {tool.name}, and have asked you for it privately."))
        wake(turn)
    return Result(
        f"The call has not run: {who} is being asked to approve it, and Willow has said so. This turn is over, so "
        "stop here. If the call is allowed, a new turn will bring you its result.",
        is_error=True,
        ended_turn=True,
    )
