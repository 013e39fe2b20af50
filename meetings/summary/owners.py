"""Whether a task is really the person's whom an agent gave it to. Having been in the call is not enough."""

import re

from meetings.quoting.words import QUESTION_MARKS, bare, terms, words
from meetings.summary.record import Passage, Record
from meetings.summary.support import matter
from willow.text import one_line

NOBODY = re.compile(r"(?:some|every|any|no) ?(?:one|body)|unassigned|none", re.I)
HONORIFIC = re.compile(r"(?:さん|様|くん|先生|女士)$")
FIRST_PERSON = re.compile(r"\bI(?:['’]ll| will| can|['’]m going to)\b|\blet me\b", re.I)
REQUEST = re.compile(r"\b(?:you|please|some(?:one|body))\b", re.I)
ACCEPTS = re.compile(
    rf"{FIRST_PERSON.pattern}|\b(?:sure|yes|yeah|yep|ok|okay|will do|on it|no problem|with me)\b", re.I
)
DECLINES = re.compile(r"^\W*(?:no|nope)\b(?! problem| worries)|\bI (?:can['’]t|cannot|won['’]t|will not)\b", re.I)
SOMEONE_WILL = re.compile(r"\b(?!We\b|It\b|Th(?:at|is|ere)\b)[A-Z]\w+(?:['’]ll| will| is going to| should)\b")
# What follows a name when that person is to do something.
TO_DO = r"(?: \w+)? (?:will|ll|can|could|should|to|is going)\b"


def owner_of(task: str, claimed: str, passage: Passage, record: Record) -> str | None:
    claimed = HONORIFIC.sub("", one_line(claimed))
    if not words(claimed):
        return None
    known = [person for person in record.people if _has(person, claimed)]
    # A quote may run over several people's promises.
    at = max(range(passage.first, passage.last + 1), key=lambda at: len(matter(task) & matter(record.lines[at].text)))
    line, quote = record.lines[at], passage.evidence.quote if passage.first == passage.last else record.lines[at].text
    reply = next((each for each in record.lines[at + 1 : at + 2] if each.speaker != line.speaker), None)
    english = record.in_english(passage)

    if FIRST_PERSON.search(quote) and not DECLINES.search(quote):
        speakers = {line.speaker}
        named = any(re.search(re.escape(bare(part)) + TO_DO, bare(quote)) for part in claimed.split() if terms(part))
    else:
        others = [person for person in record.people if person != line.speaker and is_named(person, quote)]
        asks = quote.endswith(QUESTION_MARKS) or bool(REQUEST.search(quote))
        speakers = set() if asks or (others and english) or SOMEONE_WILL.search(quote) else {line.speaker}
        # Where someone was asked by name, another's "yes" is not enough.
        takes_it_on = FIRST_PERSON if others else ACCEPTS
        if reply and (takes_it_on.search(reply.text) or (asks and not english and not others)):
            speakers.add(reply.speaker)
        before = " ".join(each.text for each in record.lines[max(at - 1, 0) : at])
        said = quote if others else f"{before} {quote}"
        named = _has(said, claimed) or any(is_named(person, said) for person in known)
    if reply and reply.speaker in known and DECLINES.search(reply.text):
        return None
    if spoke := speakers.intersection(known):
        return spoke.pop() if len(spoke) == 1 else None
    if known:
        return known[0] if named and len(known) == 1 else None
    # Someone absent counts only where the transcript writes them as a name.
    is_name = terms(claimed) and not claimed.islower() and not NOBODY.fullmatch(claimed)
    return claimed if named and is_name and any(claimed in each.text for each in record.near(passage, 1)) else None


def _has(text: str, phrase: str) -> bool:
    return bool(bare(phrase)) and f"{bare(phrase)} " in f"{bare(text)} "


def is_named(person: str, text: str) -> bool:
    return any(_has(text, part) for part in person.split() if terms(part))
