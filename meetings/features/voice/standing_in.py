"""What a stand-in leaves for its bringer to answer."""

from agents.messages import notify
from agents.models import Turn
from meetings.core import status
from meetings.models import Meeting, State
from meetings.summary.chat import CHARS
from meetings.summary.notes import Exchange, Notes
from meetings.text.chat import shorten
from willow.text import one_line

# In a turn's data.
LEFT = "left_for_bringer"


def _left(meeting: Meeting) -> list[Exchange]:
    turns = Turn.objects.filter(subject=str(meeting.pk), author_verified=False, data__has_key=LEFT).order_by("pk")
    # After an approval, a second turn gives the answer.
    superseded = {pk for turn in turns for pk in turn.data.get("earlier_turns", ())}
    asked = dict.fromkeys(
        (turn.author_name, shorten(one_line(turn.question), CHARS))
        for turn in turns
        if turn.data[LEFT] and turn.pk not in superseded
    )
    bringer = meeting.bringer.display_name
    return [Exchange(asker=asker, question=question, answer="", left_for=bringer) for asker, question in asked]


def on_notes_written(meeting: Meeting, notes: Notes, **_: object) -> None:
    if meeting.followed and (left := _left(meeting)):
        listed = {(each.asker, each.question) for each in left}
        notes.chat = [*(each for each in notes.chat if (each.asker, each.question) not in listed), *left]


def on_state_changed(meeting: Meeting, **_: object) -> None:
    """A harness's plain text goes out as it is, so the list then follows it."""
    over = meeting.state in (State.DONE, State.FAILED)
    if over and meeting.followed and not meeting.notes and (left := _left(meeting)):
        text, buttons = Notes(overview="", chat=left).as_text(), status.buttons(meeting)[-1:]
        notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk), confidential=True, buttons=buttons)
