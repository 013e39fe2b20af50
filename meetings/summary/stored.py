"""Reading and saving a meeting's notes. Callers that save hold the meeting's lock."""

from difflib import SequenceMatcher

from django.dispatch import Signal

from meetings.models import Meeting
from meetings.summary.notes import Notes, Placed, Point

LEFT_OUT = "not pass the check. Whoever brought the agent can see and restore"
REMOVED = "You removed it."
DROPPED = "The notes were written again without it."
REPEATS = "It seems to repeat a point that you edited, closed or removed."
# These say nothing against the point itself.
SET_ASIDE = (REMOVED, DROPPED, REPEATS)
# Below this, two wordings from one sentence may be two different points.
ALIKE = 0.6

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
    if failed := sum(each.left_out not in SET_ASIDE for each in left_out):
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
    olds = [*settled, *(each for each in earlier.points() if each not in settled)]
    twins = _twins(olds, fresh)
    for old in olds:
        likeness, twin = twins.get(old.point.id, (0, None))
        if old in settled:
            if twin:
                notes.remove(twin.point.id)
                left_out = [each for each in left_out if each is not twin]
                left_out += [twin.model_copy(update={"left_out": REPEATS})] * (likeness < ALIKE)
            left_out.append(old) if old.left_out else notes.add(old)
        elif twin:
            twin.point.id = old.point.id  # so an open action item stays the same item
        elif old.section == "action_items" and earlier.basis != "excerpts":
            left_out.append(old.model_copy(update={"left_out": DROPPED}))
    if earlier.overview_edited:
        notes.overview, notes.overview_edited = earlier.overview, True
    return left_out


def _twins(olds: list[Placed], fresh: list[Placed]) -> dict[int, tuple[float, Placed]]:
    """By an old point's id, the same point written again, and how alike their words are. The likest pair first."""
    pairs = [
        (old.point, new)
        for old in olds
        for new in fresh
        if new.section == old.section and _may_be_one(old.point, new.point)
    ]
    scored = [(SequenceMatcher(None, old.text, new.point.text).ratio(), old, new) for old, new in pairs]
    twins: dict[int, tuple[float, Placed]] = {}
    taken = set()
    for likeness, old, new in sorted(scored, key=lambda each: -each[0]):
        if old.id not in twins and new.point.id not in taken:
            twins[old.id] = (likeness, new)
            taken.add(new.point.id)
    return twins


def _may_be_one(old: Point, new: Point) -> bool:
    a, b = old.evidence, new.evidence
    same_words = a and b and a.start <= b.finish and b.start <= a.finish and (a.quote in b.quote or b.quote in a.quote)
    return bool(same_words or new.text.casefold() == old.text.casefold() != "")
