"""Keeps the index. A meeting enters it once it is over, so that a transcript line stays one insert."""

import hashlib
from base64 import b32encode
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import batched, chain, pairwise
from typing import NamedTuple
from uuid import UUID

import orjson
from django.utils import timezone

from meetings.core import lifecycle
from meetings.features.search.models import ENTRY_SHIFT, Entry
from meetings.features.search.written import written_about
from meetings.models import Collection, Meeting, State
from meetings.text.languages import SMALL_WORDS, UNSPACED_LETTER
from meetings.text.words import COMMON, stem, unaccented, words
from meetings.transcript.lines import Said, lines_of
from willow.database.connection import execute
from willow.models import pepper
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

PASSAGE_TOKENS = 60
BATCH = 240
BETWEEN = " | "
OVER = (State.DONE, State.FAILED)


class Contents(NamedTuple):
    # Each passage's `line_ids`, as JSON, and its `tokens`.
    passages: list[tuple[str, str]]
    people: str


@lru_cache(maxsize=100_000)
def _token(word: str) -> str:
    """A keyed digest. An index keeps deleted entries until it next compacts itself, and these give no word away."""
    digest = hashlib.blake2b(f"{pepper()}:{stem(word)}".encode(), digest_size=5).digest()
    return b32encode(digest).decode().lower()


def _words(text: str) -> list[str]:
    return [word for word in words(unaccented(text)) if word not in COMMON]


def _pairs(spoken: list[str]) -> list[str]:
    """In a script without spaces, two letters in a row stand for a word."""
    return [a + b for a, b in pairwise(spoken) if UNSPACED_LETTER.match(a) and UNSPACED_LETTER.match(b)]


def tokens_of(text: str) -> list[str]:
    spoken = _words(text)
    return list(dict.fromkeys(map(_token, spoken if text.isascii() else spoken + _pairs(spoken))))


def tokens_to_find(query: str) -> list[str]:
    typed = _words(query)
    small = SMALL_WORDS if set(typed) - SMALL_WORDS else frozenset()
    # What was typed apart is looked for apart.
    pairs = [pair for part in query.split() for pair in _pairs(_words(part)) if small.isdisjoint(pair)]
    paired = set("".join(pairs))
    return list(dict.fromkeys(map(_token, pairs + [word for word in typed if word not in small | paired])))


def name_tokens(name: str) -> list[str]:
    """No word is too common to be a name."""
    return list(map(_token, words(unaccented(name))))


def _line_passages(lines: Sequence[Said], labels: dict[int | None, str]) -> Iterator[dict[int | str, str]]:
    """Each begins with the last line of the one before, so that a question and its answer are together somewhere."""
    held: dict[int | str, str] = {}
    size = 0
    for line in lines:
        tokens = tokens_of(f"{line.speaker} {line.text} {labels.get(line.id, '')}")
        held[line.id], size = _joined(tokens), size + len(tokens)
        if line is lines[-1] or (len(held) > 1 and size >= PASSAGE_TOKENS):
            yield held
            held, size = {line.id: held[line.id]}, len(tokens)


def _joined(tokens: list[str]) -> str:
    return " ".join(tokens) or "0"  # PostgreSQL refuses an empty word


def contents(meeting: Meeting) -> Contents:
    lines, written = lines_of(meeting), written_about(meeting)
    labels = {each.evidence.line_id: each.labels for each in written.values() if each.evidence and each.is_quote}
    parts = list(_line_passages(lines, labels))
    parts += [{key: _joined(tokens_of(f"{it.text} {it.labels}"))} for key, it in written.items() if not it.is_quote]
    # The title goes with each, so that "Globex pricing" finds pricing in a call named Globex.
    title = _joined(tokens_of(meeting.title))
    names = {line.speaker for line in lines} | set(meeting.presence.values_list("name", flat=True))
    return Contents(
        [(orjson.dumps(list(part)).decode(), BETWEEN.join([*part.values(), title])) for part in parts],
        " ".join(sorted({token for name in names for token in name_tokens(name)})),
    )


def store(meeting_id: UUID, fresh: Contents) -> None:
    """In plain SQL, which takes a fraction of the time of building a model for each passage."""
    execute("DELETE FROM search_passage WHERE meeting_id = %s", [meeting_id])
    ((entry_id,),) = execute(
        "INSERT INTO search_entry (meeting_id, people) VALUES (%s, %s)"
        " ON CONFLICT (meeting_id) DO UPDATE SET people = excluded.people RETURNING id",
        [meeting_id, fresh.people],
    )
    numbered = [(pk, meeting_id.hex, *passage) for pk, passage in enumerate(fresh.passages, entry_id << ENTRY_SHIFT)]
    for batch in batched(numbered, BATCH, strict=False):
        slots = ", ".join(["(%s, %s, %s, %s)"] * len(batch))
        execute(f"INSERT INTO search_passage (id, meeting_id, line_ids, tokens) VALUES {slots}", list(chain(*batch)))


@job("meetings.index_meeting", queue="endings")
def index_meeting(meeting_id: str) -> datetime | None:
    if not (meeting := Meeting.objects.defer("url").filter(pk=meeting_id, erased=False, state__in=OVER).first()):
        return None
    coming = (*Collection.unfinished(), Collection.IMPROVING)
    awaited = meeting.bots.filter(collection__in=coming, recording_since__isnull=False).exists()
    fresh = contents(meeting)
    with atomic():
        if lifecycle.lock(meeting_id).erased:
            return None
        store(meeting.pk, fresh)
    # A final transcript that comes after the summary corrects the lines.
    now = timezone.now()
    return now + max(now - (meeting.ended_at or now), timedelta(minutes=5)) if awaited else None


def on_changed(meeting: Meeting, **_: object) -> None:
    """Its state, its title, its notes or its words. The index knows nothing of who may read."""
    if meeting.state in OVER:
        index_meeting.enqueue(meeting.pk, owner=meeting.organization_id)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.passages.all().delete()
    Entry.objects.filter(meeting=meeting).delete()
