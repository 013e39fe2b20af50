"""A run's life: a turn for each step, one report, one approval, and then the changes that were allowed."""

from datetime import datetime
from uuid import UUID

from django.utils import timezone
from django.utils.text import Truncator

from agents.buttons import Button
from agents.messages import REPLY, notify, post
from agents.models import Role, Turn
from agents.tools import calls
from agents.tools.approvals import wording
from agents.tools.approvals.asking import LASTS
from agents.tools.approvals.settling import run_allowed
from agents.tools.models import Call
from agents.triggers import trigger_kinds
from agents.turns import start_turn
from meetings.core import lifecycle
from meetings.core.status import local_time
from meetings.features.real_calls import is_real_call
from meetings.features.steps import changes
from meetings.features.steps.choosing import steps_for
from meetings.features.steps.models import TURN_KIND, Run, RunState, run_job
from meetings.models import Meeting, State
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import one_line

RESULT_CHARS = 300


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state == State.DONE and steps_for(meeting) and is_real_call(meeting):
        Run.objects.get_or_create(meeting=meeting)
        on_notes_released(meeting)


def on_notes_released(meeting: Meeting, **_: object) -> None:
    """Notes that failed their review are acted on only once the bringer has sent them."""
    if meeting.notes_held or not (run := Run.objects.filter(meeting=meeting, state=RunState.HELD).first()):
        return
    rows.update(run, state=RunState.WORKING)
    session = lifecycle.bringers_requests(meeting)[0].session
    earlier: list[int] = []
    for step in steps_for(meeting):
        # The gateway gives a call that an earlier turn made its result, and does not make it again.
        data = {"step": str(step.pk), "earlier_turns": [*earlier]}
        earlier.append(
            start_turn(session, TURN_KIND, meeting.bringer, step.text, subject=str(meeting.pk), data=data).pk
        )
    run.wake()


def on_erased(meeting: Meeting, **_: object) -> None:
    Run.objects.filter(meeting=meeting).delete()


@run_job
def tend_steps(meeting_id: str) -> datetime | None:
    if not (seen := Run.objects.filter(pk=UUID(meeting_id)).first()):
        return None
    for change in changes.changes_of(seen) if seen.state == RunState.DECIDED else ():
        if change.allowed:
            run_allowed(change.call, step=change.call.turn.data["step"])
    with atomic():
        meeting = lifecycle.lock(meeting_id)
        if not (run := Run.objects.filter(pk=seen.pk, state=seen.state).first()):
            return None  # whoever moved it on has asked for another look
        if run.state == RunState.WORKING and not run.turns.filter(state__in=Turn.OPEN).exists():
            _report(run, meeting)
            _ask(run, meeting)
        elif run.state in (RunState.ASKING, RunState.DECIDED) and not run.is_asking:
            _close(run, meeting)
    return run.expires_at if run.state == RunState.ASKING else None


def _name(meeting: Meeting) -> str:
    return f"“{meeting.title}”" if meeting.title else f"your {meeting.get_service_display()} call"


def _result(call: Call) -> str:
    text = Truncator(one_line(calls.outcome(call).text)).chars(RESULT_CHARS)
    return f"{call.name}{' failed' * (changes.how_it_went(call) == 'failed')}: {text}"


def _report(run: Run, meeting: Meeting) -> None:
    """Willow itself says what has and has not run, since a model might claim more. Others may read a thread."""
    if not (turns := list(run.turns)):
        return
    parts = [f"After {_name(meeting)}:"]
    for turn in turns:
        made = list(turn.calls.order_by("pk"))
        facts = [f"- Ran {_result(call)}" for call in made if call.started]
        if held := sum(not call.started for call in made):
            facts.append(f"- Not done yet: {held} {'change waits' if held == 1 else 'changes wait'} for your approval.")
        parts += filter(None, [f"Step: {turn.text}", turn.data.get("reply"), "\n".join(facts)])
    session, text, subject = turns[0].session, "\n\n".join(parts), str(meeting.pk)
    if session.member_id == meeting.bringer_id and trigger_kinds[session.trigger].is_private(session):
        post(session, meeting.bringer, text, role=Role.AGENT, subject=subject, confidential=True)
    else:
        notify(meeting.bringer, meeting.agent, text, kind=REPLY, subject=subject, confidential=True)


def _ask(run: Run, meeting: Meeting) -> None:
    if not (held := changes.changes_of(run)):
        rows.update(run, state=RunState.DONE)
        return
    rows.update(run, state=RunState.ASKING, expires_at=(until := timezone.now() + LASTS))
    parts = [
        f"{meeting.agent.name} asks to make {'this change' if len(held) == 1 else 'these changes'} after "
        f"{_name(meeting)}. Words spoken in the call may have shaped them. Answer by "
        f"{local_time(until, meeting.bringer)}.",
        *(
            f"{number}. {each.call.name}, for “{each.call.turn.text}”\n{wording.exact(each.call.arguments)}"
            f"\n{changes.caution(each)}".strip()
            for number, each in enumerate(held, 1)
        ),
    ]
    buttons = [
        Button(label="Allow all" if held[1:] else "Allow", action=changes.ALLOW, target=str(meeting.pk)),
        Button(label="Refuse", action=changes.REFUSE, target=str(meeting.pk)),
        Button(label="Choose" if held[1:] else "Open", url=f"{meeting.page_url}#steps"),
    ]
    _tell(meeting, "\n\n".join(parts), "approval", buttons)


def _close(run: Run, meeting: Meeting) -> None:
    expired, held = run.state == RunState.ASKING, changes.changes_of(run)
    rows.update(run, state=RunState.DONE)
    if not any(each.allowed for each in held):
        why = "Their approval expired" if expired else "You refused them"
        _tell(meeting, f"The changes after {_name(meeting)} were not made. {why}.", "status", [])
        return
    lines = [_result(each.call) if each.allowed else f"{each.call.name} did not run." for each in held]
    numbered = (f"{number}. {line}" for number, line in enumerate(lines, 1))
    _tell(meeting, "\n".join([f"The changes after {_name(meeting)}:", *numbered]), "text", [])


def _tell(meeting: Meeting, text: str, kind: str, buttons: list[Button]) -> None:
    """In place of whatever they were last told about the approval."""
    subject = str(meeting.pk)
    key = f"steps:{subject}"
    notify(
        meeting.bringer, meeting.agent, text, kind=kind, buttons=buttons, key=key, subject=subject, confidential=True
    )
