"""Keeps the index. A meeting enters it once it is over, so that a transcript line stays one insert."""

import hashlib
from base64 import b32encode
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import chain, pairwise
from uuid import UUID

import orjson
from django.utils import timezone

from meetings.core import lifecycle
from meetings.models import Collection, Meeting, State
from meetings.text.languages import SMALL_WORDS, UNSPACED_LETTER
from meetings.text.words import COMMON, stem, unaccented, words
from meetings.transcript.lines import Said, lines_of
from willow.database.connection import execute
from willow.models import pepper
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

PASSAGE_TOKENS = 60
BATCH = 300
BETWEEN = " | "
OVER = (State.DONE, State.FAILED)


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


def reader_token(member_id: UUID) -> str:
    return f"r{member_id.hex}"


def passages(lines: Sequence[Said], readers: Iterable[UUID]) -> Iterator[tuple[list[int], str]]:
    """Each begins with the last line of the one before, so that a question and its answer are together somewhere."""
    audience = " ".join(map(reader_token, readers))
    held: dict[int, str] = {}
    size = 0
    for line in lines:
        tokens = tokens_of(f"{line.speaker} {line.text}")
        held[line.id], size = " ".join(tokens) or "0", size + len(tokens)  # PostgreSQL refuses an empty word
        if line is lines[-1] or (len(held) > 1 and size >= PASSAGE_TOKENS):
            yield list(held), BETWEEN.join([*held.values(), audience])
            held, size = {line.id: held[line.id]}, len(tokens)


def store(meeting_id: UUID, fresh: Sequence[tuple[list[int], str]]) -> None:
    """In plain SQL, which takes a fraction of the time of building a model for each passage."""
    execute("DELETE FROM search_passage WHERE meeting_id = %s", [meeting_id])
    for first in range(0, len(fresh), BATCH):
        batch = [(meeting_id.hex, orjson.dumps(ids).decode(), tokens) for ids, tokens in fresh[first : first + BATCH]]
        slots = ", ".join(["(%s, %s, %s)"] * len(batch))
        sql = f"INSERT INTO search_passage (meeting_id, line_ids, tokens) VALUES {slots}"
        execute(sql, list(chain(*batch)))


@job("meetings.index_meeting", queue="endings")
def index_meeting(meeting_id: str) -> datetime | None:
    finished = Meeting.objects.only("bringer_id", "ended_at").filter(pk=meeting_id, erased=False, state__in=OVER)
    if not (meeting := finished.first()):
        return None
    coming = (*Collection.unfinished(), Collection.IMPROVING)
    awaited = meeting.bots.filter(collection__in=coming, recording_since__isnull=False).exists()
    fresh = list(passages(lines_of(meeting), {meeting.bringer_id, *meeting.readers.values_list("pk", flat=True)}))
    with atomic():
        if lifecycle.lock(meeting_id).erased:
            return None
        store(meeting.pk, fresh)
    # A final transcript that comes after the summary corrects the lines.
    now = timezone.now()
    return now + max(now - (meeting.ended_at or now), timedelta(minutes=5)) if awaited else None


def on_changed(meeting: Meeting, **_: object) -> None:
    """Its state, its readers or its words."""
    if meeting.state in OVER:
        index_meeting.enqueue(meeting.pk, owner=meeting.organization_id)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.passages.all().delete()
