"""Follows a person through the bringer's renaming of speakers.

A name in a meeting can pass from one speaker to another. The provider's label cannot, so a request marks labels: each
as theirs or as not. That holds for a backup from before any renaming, and for a transcript that comes after more.
"""

from django.db.models import QuerySet

from meetings.models import Meeting
from meetings.transcript.corrections import ERASED, Correction, label_key, speaker
from operations.privacy.names import NOT, is_theirs


def _renamings(meeting: Meeting) -> list[Correction]:
    return [Correction.model_validate(each) for each in meeting.corrections if "speaker" in each]


def names_now(meeting: Meeting) -> dict[str, str]:
    """Each label that a renaming mentions, and what a speaker whom the provider gave it is called by now."""
    renamings = _renamings(meeting)
    labels = {label for each in renamings if not each.name.startswith(ERASED) for label in (each.speaker, each.name)}
    return {label: speaker(label, renamings) for label in labels}


def marks_everywhere(meetings: QuerySet[Meeting], keys: set[str]) -> set[str]:
    """Each behind its meeting's id, wherever a renaming mentions them."""
    marks = set()
    for meeting in meetings.exclude(corrections=[]).only("corrections").iterator():
        if any(is_theirs(label, keys) for label in names_now(meeting)):
            for label, name in names_now(meeting).items():
                marks.add(f"{meeting.pk}:{'' if is_theirs(name, keys) else NOT}{label_key(label)}")
    return marks


def as_renamed(meeting: Meeting, keys: set[str]) -> set[str]:
    """Passes each label's mark on to the name that its lines have now."""
    now = names_now(meeting)
    taken = {sign + label_key(name) for name in now.values() for sign in ("", NOT)}
    passed = {sign + label_key(now[label]) for label in now for sign in ("", NOT) if sign + label_key(label) in keys}
    return keys - taken | passed


def set_apart(meeting: Meeting, theirs: set[str], stand_in: str) -> list[dict[str, str]]:
    """Corrections that give their labels the name `stand_in`, ahead of any renaming, and keep what others need."""
    others, kept = set(names_now(meeting)) - theirs, []
    for each in meeting.corrections:
        if "find" in each or each["name"].startswith(ERASED) or each["speaker"] in others:
            kept.append(each)
            others = set(map(Correction.model_validate(each).of_speaker, others))
    apart = [{"speaker": label_key(label), "name": stand_in} for label in sorted(theirs)]
    return [each for each in apart if each not in kept] + kept
