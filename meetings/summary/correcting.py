"""Corrects a word or a speaker's name everywhere in a meeting: transcript, notes, action items and search."""

from typing import Any

from django.dispatch import Signal
from pydantic import Field

from meetings.core.context import MeetingContext
from meetings.models import Line, Meeting
from meetings.summary import stored, vocabulary, writing
from meetings.summary.editing import as_bringer, require_notes
from meetings.summary.notes import Notes, Placed
from meetings.text import deadlines
from meetings.transcript.corrections import Correction, swapped
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox import rows
from willow.validation import Invalid

MAX_CORRECTIONS = 200
# In the notes' structure: what holds sentences, and what holds a name.
PROSE = ("title", "overview", "text", "quote", "heading", "topic", "question", "answer", "left_out", "due")
NAMES = ("speaker", "owner", "asker")

# Sent with `meeting`, `old` and `new`.
speaker_renamed = Signal()


class NewCorrection(Correction):
    add_to_vocabulary: bool = Field(
        False, title="Add it to the vocabulary", description="Later notes spell it so. Every member can see it there."
    )


def correct(member: Member, meeting: Meeting, new: NewCorrection) -> int:
    """Returns how many lines of the transcript changed."""
    with as_bringer(member, meeting, "corrected") as locked:
        require_notes(locked)
        if writing.under_way(locked).exists():
            raise Conflict("The notes are being written again. Try this once they are ready.")
        if len(locked.corrections) >= MAX_CORRECTIONS:
            raise Conflict(f"A meeting can take {MAX_CORRECTIONS} corrections.")
        changed = _rename_speaker(locked, new) if new.speaker else _replace_words(locked, new)
        before = (locked.title, locked.summary, locked.left_out)
        locked.title = _in_prose(locked.title, new)[:300]
        _correct_notes(locked, new)
        if first_names := _first_names(locked, new):
            _correct_notes(locked, first_names)
        if not changed and before == (locked.title, locked.summary, locked.left_out):
            raise Invalid(
                {"speaker": "must be someone who spoke"} if new.speaker else {"find": "must be in the meeting"}
            )
        # Kept for a final transcript that has yet to come.
        locked.corrections.append(new.model_dump(exclude_defaults=True, exclude={"add_to_vocabulary"}))
        locked.save(update_fields=["title", "summary", "corrections"])
        if new.add_to_vocabulary:
            vocabulary.add_term(member, (new.replace or new.name)[:100])
    return changed


def _rename_speaker(meeting: Meeting, new: Correction) -> int:
    meeting.presence.filter(name=new.speaker).update(name=new.name)
    meeting.chat.filter(sender=new.speaker, from_agent=False).update(sender=new.name)
    speaker_renamed.send(None, meeting=meeting, old=new.speaker, new=new.name)
    return meeting.lines.filter(speaker=new.speaker).update(speaker=new.name)


def _first_names(meeting: Meeting, new: Correction) -> Correction | None:
    """The notes may call "Tom Baker" just "Tom", if nobody else there is."""
    old, now = new.speaker.partition(" ")[0], new.name.partition(" ")[0]
    # With the surname unchanged it is a name, and not a label such as "Speaker 1" or "Board Room".
    if not old or old == now or not (surname := new.speaker.partition(" ")[2]) or surname != new.name.partition(" ")[2]:
        return None
    return None if meeting.lines.filter(speaker__startswith=old).exists() else Correction(speaker=old, name=now)


def _replace_words(meeting: Meeting, new: Correction) -> int:
    corrected = ((pk, text, new.of_speech(text)) for pk, text in meeting.lines.values_list("pk", "text"))
    return sum(rows.update(Line(pk=pk), text=right) for pk, text, right in corrected if right != text)


def _correct_notes(meeting: Meeting, new: Correction) -> None:
    if meeting.notes:
        notes, day = Notes.model_validate(_everywhere(meeting.notes, new)), MeetingContext(meeting).day
        for item, before in zip(notes.action_items, meeting.notes["action_items"], strict=True):
            if item.due and item.due != before["due"]:
                item.due_on = deadlines.day_meant(item.due, day)
        stored.save(meeting, notes, list(map(Placed.model_validate, _everywhere(meeting.left_out, new))))
    else:
        meeting.summary = _in_prose(meeting.summary, new)
        stored.notes_saved.send(None, meeting=meeting)


def _in_prose(text: str, new: Correction) -> str:
    return swapped(text, new.speaker, new.name, any_case=False) if new.speaker else new.of_speech(text)


def _everywhere(value: Any, new: Correction, key: str = "") -> Any:
    match value:
        case dict():
            return {name: _everywhere(each, new, name) for name, each in value.items()}
        case list():
            return [_everywhere(each, new) for each in value]
        case str() if key == "quote":  # it stays as the transcript has it
            return new.of_speech(value).replace(f"[{new.speaker}] ", f"[{new.name}] ")
        case str() if key in NAMES:
            return new.of_speaker(new.of_speech(value) if key == "owner" else value)
        case str() if key in PROSE:
            return _in_prose(value, new)
    return value
