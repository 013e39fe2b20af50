from collections.abc import Iterable

from django.db.models import Q
from django.dispatch import Signal

from agents.models import Message, Notice, Role, Turn, TurnState
from agents.turns import run_turns

# Sent with `subject`, inside the transaction, while the turns and messages about it are still there.
erasing = Signal()


def erase_subject(subject: str) -> None:
    """Removes what conversations hold of a subject: turns about it, and answers from turns that read it."""
    erasing.send(None, subject=subject)
    readers = Turn.objects.filter(readings__subject=subject)
    about = Turn.objects.filter(subject=subject)
    # An answer still being written would bring the text back.
    open_turns = Turn.objects.filter(Q(pk__in=readers) | Q(pk__in=about), state__in=Turn.OPEN)
    held_up = set(open_turns.values_list("session_id", flat=True))
    open_turns.update(state=TurnState.FAILED, error="What it was reading was erased.")
    Message.objects.filter(turn__in=readers, role=Role.AGENT).delete()
    Message.objects.filter(subject=subject, confidential=True).delete()
    Notice.objects.filter(subject=subject, confidential=True).delete()
    about.delete()
    _move_on(held_up)


def _move_on(session_ids: Iterable[object]) -> None:
    for session_id in session_ids:
        run_turns.enqueue(session_id)
