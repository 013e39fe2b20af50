"""Reading and saving a meeting's notes. Callers that save hold the meeting's lock."""

from difflib import SequenceMatcher

from django.dispatch import Signal

from meetings.models import Meeting
from meetings.quoting.words import bare
from meetings.summary.notes import Notes, Placed

LEFT_OUT = "not pass the check. Whoever brought the agent can see and restore"
REMOVED = "You removed it."

# Sent with `meeting`, inside the transaction.
notes_saved = Signal()


def notes_of(meeting: Meeting) -> Notes:
    """A harness's plain text reads as an overview."""
    return Notes.model_validate(meeting.notes or {"overview": meeting.summary, "page_url": meeting.page_url})


def left_out_of(meeting: Meeting) -> list[Placed]:
    return list(map(Placed.model_validate, meeting.left_out))


def last_id(meeting: Meeting) -> int:
    return max((each.point.id for each in [*notes_of(meeting).points(), *left_out_of(meeting)]), default=0)


def save(meeting: Meeting, notes: Notes, left_out: list[Placed]) -> None:
    notes.caveats = [each for each in notes.caveats if LEFT_OUT not in each]
    if failed := sum(each.left_out != REMOVED for each in left_out):
        notes.caveats.append(f"1 point did {LEFT_OUT} it." if failed == 1 else f"{failed} points did {LEFT_OUT} them.")
    meeting.notes, meeting.summary = notes.model_dump(mode="json"), notes.as_text()
    meeting.left_out = [each.model_dump(mode="json") for each in left_out]
    meeting.save(update_fields=["title", "summary", "notes", "notes_held", "left_out"])
    notes_saved.send(None, meeting=meeting)


def settled_by_hand(meeting: Meeting) -> list[Placed]:
    """What writing the notes again must not undo: points that were edited or removed, and closed action items."""
    closed = set(meeting.action_items.exclude(state="open").values_list("point", flat=True))
    kept = [each for each in notes_of(meeting).points() if each.point.edited or each.point.id in closed]
    return [*kept, *(each for each in left_out_of(meeting) if each.left_out == REMOVED)]


def carry_into(notes: Notes, left_out: list[Placed], meeting: Meeting) -> list[Placed]:
    """Fits new notes to those that the meeting has, and returns all that is then left out."""
    earlier, settled, first_id = notes_of(meeting), settled_by_hand(meeting), last_id(meeting)
    fresh = [*notes.points(), *left_out]
    for each in fresh:
        each.point.id += first_id
    for old in [*settled, *(each for each in earlier.points() if each not in settled)]:
        if twin := _twin(old, fresh):
            fresh.remove(twin)
            twin.point.id = old.point.id  # so an open action item stays the same item
    for old in settled:
        notes.remove(old.point.id)
        left_out = [each for each in left_out if each.point.id != old.point.id]
        left_out.append(old) if old.left_out else notes.add(old)
    if earlier.overview_edited:
        notes.overview, notes.overview_edited = earlier.overview, True
    return left_out


def _twin(old: Placed, fresh: list[Placed]) -> Placed | None:
    """The same point written again: in the same words, or resting on the same line."""

    def same(new: Placed) -> bool:
        a, b = old.point.evidence, new.point.evidence
        overlaps = (
            a and b and a.start <= b.finish and b.start <= a.finish and (a.quote in b.quote or b.quote in a.quote)
        )
        return new.section == old.section and bool(overlaps or bare(new.point.text) == bare(old.point.text) != "")

    alike = filter(same, fresh)
    return max(alike, key=lambda new: SequenceMatcher(None, old.point.text, new.point.text).ratio(), default=None)
