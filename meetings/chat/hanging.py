"""The room's questions are answered in order, so a platform that hangs must not cost each of them the full wait."""

from datetime import timedelta

from django.utils import timezone

from agents.models import Turn, TurnState
from willow.outbox import rows

SHORT_WAIT = timedelta(seconds=20)
HURRIED = "hurried"


def hurry_the_next(turn: Turn) -> None:
    """If this one ran out of time. Only the next: should that be answered, the rest get their full time."""
    if not (turn.error and turn.deadline and turn.deadline <= timezone.now()):
        return
    if following := Turn.objects.filter(session_id=turn.session_id, state=TurnState.QUEUED).order_by("pk").first():
        rows.update(following, data=following.data | {HURRIED: True})


def shorten_if_hurried(turn: Turn) -> None:
    if HURRIED in turn.data and turn.deadline and turn.deadline > (soon := timezone.now() + SHORT_WAIT):
        rows.update(turn, deadline=soon)
