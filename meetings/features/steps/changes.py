"""What steps would change is held, and then waits for one approval that shows it all."""

from collections.abc import Collection
from functools import partial
from typing import Any
from uuid import UUID

from agents.access import require_use
from agents.buttons import ButtonAction
from agents.models import Turn
from agents.tools import calls
from agents.tools.approvals import wording
from agents.tools.base import Result
from agents.tools.models import Call, ConnectedTool
from agents.tools.policy import Venue
from meetings.core import access, lifecycle
from meetings.features.steps.models import TURN_KIND, Change, Run, RunState, Step
from meetings.models import Meeting
from willow.errors import Conflict, NotFound, Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.validation import Invalid

ALLOW, REFUSE = "allow_steps", "refuse_steps"
# Nobody reads more than this before pressing a button.
MAX_CHANGES, MAX_SHOWN_CHARS = 30, 30_000


class AfterTheCall(Venue):
    name = TURN_KIND

    def has_allowed(self, turn: Turn, tool: ConnectedTool) -> bool:
        return Step.objects.filter(pk=turn.data["step"], member=turn.member, allowed=tool).exists()

    def hold(self, turn: Turn, tool: ConnectedTool, arguments: dict[str, Any]) -> Result:
        with atomic():
            lifecycle.lock_subject(turn.subject)
            held = Call.objects.filter(pk__in=Change.objects.filter(run_id=UUID(turn.subject)).values("call_id"))
            if not held.exclude(turn=turn).filter(fingerprint=calls.fingerprint(tool, arguments)).exists():
                call, _ = calls.note_call(turn, tool, arguments, started=False)
                Call.objects.filter(pk=call.pk).update(attempt=turn.deadline)
                Change.objects.get_or_create(run_id=UUID(turn.subject), call=call)
                shown = [wording.exact(each.arguments) for each in held.all()]
                if len(shown) > MAX_CHANGES or sum(map(len, shown)) > MAX_SHOWN_CHARS:
                    limits = f"{MAX_CHANGES} calls and {MAX_SHOWN_CHARS:,} characters"
                    raise Refusal(f"One approval can hold {limits}, so this call was dropped. Say so.")
        return Result(
            f"Held: this call will run once {turn.member.display_name} approves it, after your turn. You will not get "
            "its result. Do not repeat it; go on with the rest of the step."
        )


def changes_of(run: Run) -> list[Change]:
    return list(run.changes.select_related("call__tool", "call__turn__member", "call__turn__session__agent"))


def caution(change: Change) -> str:
    """For a call that the agent asked for after it had to start over."""
    call = change.call
    earlier = call.turn.calls.filter(name=call.name, started=True).exclude(attempt=call.attempt)
    return "The agent had to start over, and had used this tool already, so this may be a repeat." * earlier.exists()


def how_it_went(call: Call) -> str:
    """One that may have taken effect is not called failed, or someone would make it again by hand."""
    result = calls.outcome(call)
    return "unknown" if result.text == calls.UNKNOWN else "failed" if result.is_error else "done"


def outcome(change: Change) -> str:
    if change.allowed and change.call.started:
        return how_it_went(change.call)
    if change.allowed or change.run.state == RunState.WORKING or change.run.is_asking:
        return "allowed" if change.allowed else "waiting"
    return "not run"


def find_run(member: Member, meeting: Meeting) -> Run:
    access.require_bringer(member, meeting)
    if run := Run.objects.filter(meeting=meeting).first():
        return run
    raise NotFound("No steps have run for this meeting.")


@atomic()
def decide(member: Member, meeting: Meeting, allowed: Collection[int] | None) -> str:
    """Allows the changes with these ids, or with None all of them, and refuses the rest."""
    meeting = lifecycle.lock(meeting.pk)
    run = find_run(member, meeting)
    if not run.is_asking:
        early = run.state in (RunState.HELD, RunState.WORKING)
        raise Conflict("The steps are not finished yet." if early else "This was answered already, or has expired.")
    waiting = set(run.changes.values_list("pk", flat=True))
    if (chosen := waiting if allowed is None else set(allowed)) - waiting:
        raise Invalid({"allow": "must be ids of this meeting's changes"})
    if chosen:
        require_use(member, meeting.agent)
    run.changes.filter(pk__in=chosen).update(allowed=True)
    Run.objects.filter(pk=run.pk).update(state=RunState.DECIDED)
    audit.record(member, "steps.decided", meeting.pk, allowed=len(chosen), refused=len(waiting - chosen))
    run.wake()
    return f"Allowed {len(chosen)} of {len(waiting)}. You will hear how it went." if chosen else "Nothing will run."


def _press(allowed: Collection[int] | None, member: Member, target: str) -> str:
    return decide(member, access.find_meeting(member, target), allowed)


BUTTON_ACTIONS = [ButtonAction(ALLOW, partial(_press, None)), ButtonAction(REFUSE, partial(_press, ()))]
