from collections.abc import Callable

from django.db.models import Q
from django.dispatch import Signal

from agents.models import Message, Notice, Role, Session, Turn, TurnState
from agents.turns import wake

# Sent with `subject`, inside the transaction, while the turns and messages about it are still there.
erasing = Signal()
# Sent with `session`, inside the transaction, when some of its messages have been blanked.
blanked = Signal()

BLANK = "(Deleted with its meeting.)"


def erase_subject(subject: str) -> None:
    """Removes what conversations hold of a subject: turns about it, and answers from turns that read it."""
    erasing.send(None, subject=subject)
    readers = Turn.objects.filter(readings__subject=subject)
    about = Turn.objects.filter(subject=subject)
    # An answer still being written would bring the text back.
    open_turns = Turn.objects.filter(Q(pk__in=readers) | Q(pk__in=about), state__in=Turn.OPEN)
    held_up = list(open_turns.select_related("member"))
    open_turns.update(state=TurnState.FAILED, error="What it was reading was erased.")
    Message.objects.filter(turn__in=readers, role=Role.AGENT).delete()
    Message.objects.filter(subject=subject, confidential=True).delete()
    Notice.objects.filter(subject=subject, confidential=True).delete()
    about.delete()
    for turn in held_up:
        wake(turn)


def blank(session: Session, holds_it: Callable[[str], bool]) -> None:
    """Takes the words out of some of a conversation's messages. One that is still to be answered keeps them."""
    messages = session.messages.filter(confidential=False).exclude(turn__state__in=Turn.OPEN)
    turns = session.turns.exclude(state__in=Turn.OPEN)
    found = 0
    for rows in (turns, messages):
        doomed = [pk for pk, text in rows.values_list("pk", "text") if holds_it(text)]
        found += rows.filter(pk__in=doomed).update(text=BLANK)
    if found:
        blanked.send(None, session=session)
