"""Whether an action item's owner was there or was named. Whether the task is really theirs is for the review."""

import re

from meetings.text.languages import UNSPACED_LETTER
from meetings.text.words import bare, unaccented, words
from meetings.transcript.record import Record
from willow.text import one_line

NOBODY = re.compile(
    r"(?:some|any|no|every) ?(?:one|body)|all|we|(?:the )?(?:whole )?(?:team|group)"
    r"|unassigned|unknown|none|null|n/a|tbd|\W*",
    re.I,
)
AND = {"and", "und", "y", "et", "e", "en"}
HONORIFIC = re.compile(r"(?:さん|様|くん|先生|女士)$")


def claimed_owner(written: str | None) -> str:
    name = HONORIFIC.sub("", one_line(written or ""))
    return "" if NOBODY.fullmatch(name) else name


def owner_of(name: str, record: Record) -> str | None:
    """As the call spelt it, if that is plain."""
    if UNSPACED_LETTER.search(name):  # its letters are no words, and their order matters
        known = [person for person in record.people if name in person]
        was_said = known or any(name in line.text for line in record.lines)
        return known[0] if len(known) == 1 else (name if was_said else None)
    wanted = _words(name) - AND
    same = [person for person in record.people if _words(person) == wanted]
    if wanted and len(matches := same or [person for person in record.people if wanted <= _words(person)]) == 1:
        return matches[0]
    return name if wanted and wanted <= record.words else None


def _words(name: str) -> set[str]:
    return set(words(unaccented(name)))


def is_named(person: str, text: str) -> bool:
    said = f"{bare(text)} "
    return any(f"{part} " in said for part in set(map(bare, person.split())) if len(part) > 2)
