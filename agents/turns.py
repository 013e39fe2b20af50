"""Running turns: one at a time in each session, in order."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.dispatch import Signal
from django.utils import timezone

from agents.briefing import Briefing, Later, Reply
from agents.kinds import TurnKind, turn_kinds
from agents.messages import BROKE, deliver_messages, with_session
from agents.models import Message, Reading, Role, Session, Turn, TurnState
from agents.platform import NoModel, PlatformError, platforms
from willow.database.loading import load
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import storable

# A turn that keeps crashing must not hold up its session for ever.
MAX_ATTEMPTS = 12

log = logging.getLogger(__name__)

# Sent with `turn`, inside the transaction that queues it.
queued = Signal()
# For an agent that has been moved, each says why a turn may not go to where it now runs, if it may not.
withholders: list[Callable[[Turn], str | None]] = []


def start_turn(
    session: Session,
    kind_name: str,
    member: Member,
    text: str,
    *,
    stranger: str | None = None,
    subject: str = "",
    data: dict[str, Any] | None = None,
) -> Turn:
    """Queues a turn that acts as `member`. `stranger` is the unproved name of whoever asked, if not that member."""
    kind, author = turn_kinds[kind_name], member.display_name if stranger is None else stranger
    with atomic(savepoint=False):
        turn = Turn(
            session=session,
            kind=kind.name,
            member=member,
            text=text,
            author_name=author,
            author_verified=stranger is None,
            subject=subject,
            data=data or {},
        )
        rows.insert(turn)
        if kind.spoken:
            rows.insert(
                Message(session=session, turn=turn, role=Role.USER, member=member, author_name=author, text=text)
            )
        kind.begin(turn)
        queued.send(None, turn=turn)
        wake(turn)
    return turn


def wake(turn: Turn) -> None:
    """Has its session look at its turns again."""
    run_turns.enqueue(turn.session_id, queue=turn_kinds[turn.kind].queue, owner=turn.member.organization_id)


def mark_read(turn: Turn, subject: object) -> None:
    rows.insert_if_new(Reading(turn=turn, subject=str(subject)))


def finish_turn(turn: Turn, reply: Reply, error: str = "", *, late: bool = False) -> bool:
    """False if it was over already: only the first reply counts. `error` is why the platform did not write it.

    A `late` reply comes from outside the session's job, which is woken to go on to the next turn.
    """
    if reply.text is not None:
        reply = replace(reply, text=storable(reply.text).strip())
    reply = turn_kinds[turn.kind].prepare(turn, reply)
    with atomic(leads_to=deliver_messages.name):
        if closed := _close(turn, TurnState.DONE, error):
            turn_kinds[turn.kind].finish(turn, reply)
            if late:
                wake(turn)
    return closed


def fail_turn(turn: Turn, why: str) -> None:
    with atomic():
        if _close(turn, TurnState.FAILED, why):
            turn_kinds[turn.kind].fail(turn, why)


def start_over(turn: Turn) -> None:
    """Queues the turn again, in its place. Under a new id, so the run that is dropped can neither act nor answer."""
    running = Turn.objects.filter(public_id=turn.public_id, state__in=Turn.UNDER_WAY)
    with atomic():
        if running.update(public_id=uuid4(), state=TurnState.QUEUED, retry_at=timezone.now()):
            platforms[turn.session.agent.platform].release(turn)
            wake(turn)


def _still_open(turn: Turn) -> dict[str, tuple[object, ...]]:
    return {"state": Turn.OPEN, "public_id": (turn.public_id,)}


def _close(turn: Turn, state: TurnState, error: str = "") -> bool:
    turn_kinds[turn.kind].lock(turn)
    if closed := rows.update(turn, _still_open(turn), state=state, error=error):
        platforms[turn.session.agent.platform].release(turn)
    return closed


@job("agents.run_turns", queue="turns", max_pause=10)
def run_turns(session_id: str) -> datetime | None:
    next_two = "it.session_id = %s AND it.state IN (%s, %s, %s) ORDER BY it.id LIMIT 2"
    related = ("member", "session", "session__agent", "session__agent__organization", *with_session)
    if not (turns := load(Turn, next_two, [UUID(session_id), *Turn.OPEN], related)):
        return None
    return _advance(turns[0]) or (timezone.now() if turns[1:] else None)


def _advance(turn: Turn) -> datetime | None:
    """Returns when to look at the turn again, or None once it is over."""
    kind, now = turn_kinds[turn.kind], timezone.now()
    due = turn.retry_at or turn.deadline  # the next try, the next poll, or the end of waiting
    if turn.state != TurnState.RUNNING and due and now < due:
        return due
    if why := kind.why_refused(turn):
        fail_turn(turn, why)
        return None
    if turn.attempts > MAX_ATTEMPTS:
        _move(turn, TurnState(turn.state), attempts=turn.attempts + 1)
        fail_turn(turn, BROKE)
        return None

    waiting = turn.state == TurnState.WAITING
    # A poll counts as an attempt only until it comes back, so one that keeps crashing is given up as well.
    attempts = turn.attempts if waiting else turn.attempts + 1
    if waiting:
        moved = _move(turn, TurnState.WAITING, attempts=turn.attempts + 1)
    else:
        moved = _move(turn, TurnState.RUNNING, attempts=attempts, deadline=now + kind.time_limit)
    if not moved:
        return None
    briefing = kind.brief(turn)
    if briefing.agent.moves and not waiting and (why := next(filter(None, (each(turn) for each in withholders)), None)):
        finish_turn(turn, _without_model(kind, briefing, why))
        return None
    try:
        if turn.attempts > MAX_ATTEMPTS:
            raise PlatformError("it kept failing")
        outcome = _poll(briefing) if waiting else platforms[briefing.agent.platform].run(briefing)
    except PlatformError as error:
        return _recover(kind, briefing, error)
    except Refusal as refusal:
        return _recover(kind, briefing, PlatformError(str(refusal).rstrip(".")))
    if isinstance(outcome, Later):
        pause = briefing.seconds_left if outcome.poll_in is None else min(outcome.poll_in, briefing.seconds_left)
        look_at = timezone.now() + timedelta(seconds=pause)
        return look_at if _move(turn, TurnState.WAITING, attempts=attempts, retry_at=look_at) else None
    finish_turn(turn, outcome)
    return None


def _poll(briefing: Briefing) -> Reply | Later:
    outcome, deadline = platforms[briefing.agent.platform].poll(briefing), briefing.turn.deadline
    if isinstance(outcome, Later) and deadline and deadline <= timezone.now():
        raise PlatformError("it took too long to answer")
    return outcome


def poll_now(turn: Turn) -> None:
    """For a platform that has news of a run before its next poll is due."""
    with atomic():
        if Turn.objects.filter(pk=turn.pk, state=TurnState.WAITING).update(retry_at=timezone.now()):
            wake(turn)


def _recover(kind: TurnKind, briefing: Briefing, error: PlatformError) -> datetime | None:
    turn, platform = briefing.turn, platforms[briefing.agent.platform]
    if isinstance(error, NoModel):
        finish_turn(turn, _without_model(kind, briefing, str(error)))
        return None
    log.warning("Turn %s failed on %s: %s", turn.public_id, platform.name, error)
    retry_at = timezone.now() + timedelta(seconds=min(2 ** (turn.attempts - 1), 60))
    # However long it has queued, a turn whose first try failed early gets a second.
    second_chance = turn.attempts == 1 and retry_at < (turn.deadline or retry_at)
    if error.passing and (second_chance or retry_at < turn.created_at + kind.retry_for):
        return retry_at if _move(turn, TurnState.QUEUED, retry_at=retry_at) else None
    if kind.must_answer or platform.falls_back:
        finish_turn(turn, _without_model(kind, briefing, f"the {platform.noun} failed ({error})"), str(error))
    else:
        fail_turn(turn, f"Its {platform.noun} failed: {error}.")
    return None


def _without_model(kind: TurnKind, briefing: Briefing, why: str) -> Reply:
    """A turn that brings a tool's result comes with its own answer, so that no rule takes that result for a request."""
    ready = briefing.turn.data.get("without_model")
    return Reply(ready) if ready else kind.without_model(briefing, why)


def _move(turn: Turn, state: TurnState, **fields: Any) -> bool:
    """False if the turn is over: a quick remote reply or an erasure may come at any moment."""
    return rows.update(turn, _still_open(turn), state=state, **fields)
