"""Keeps the index. A meeting enters it once it is over, so that a transcript line stays one insert."""

import hashlib
import re
import unicodedata
from base64 import b32encode
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from uuid import UUID

from django.utils import timezone

from meetings import lifecycle
from meetings.models import Meeting, State
from meetings.quoting.words import terms
from meetings.search.models import Passage
from meetings.transcript.lines import Said, lines_of
from willow.models import pepper
from willow.outbox.jobs import job
from willow.outbox.leases import atomic

PASSAGE_TOKENS = 60
BETWEEN = " | "
ACCENTS = re.compile("[\u0300-\u036f]")
OVER = (State.DONE, State.FAILED)


@lru_cache(maxsize=100_000)
def _token(term: str) -> str:
    """A keyed digest. An index keeps deleted entries until it next compacts itself, and these give no word away."""
    digest = hashlib.blake2b(f"{pepper()}:{term}".encode(), digest_size=5).digest()
    return b32encode(digest).decode().lower()


def tokens_of(text: str) -> list[str]:
    plain = text if text.isascii() else ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return list(dict.fromkeys(map(_token, terms(plain))))


def reader_token(member_id: UUID) -> str:
    return f"r{member_id.hex}"


def passages(meeting: Meeting, lines: Sequence[Said], readers: Iterable[UUID]) -> Iterator[Passage]:
    """Each begins with the last line of the one before, so that a question and its answer are together somewhere."""
    audience = " ".join(map(reader_token, readers))
    held: list[tuple[int, list[str]]] = []
    for line in lines:
        held.append((line.id, tokens_of(f"{line.speaker} {line.text}")))
        if line is lines[-1] or (held[1:] and sum(len(tokens) for _, tokens in held) >= PASSAGE_TOKENS):
            text = BETWEEN.join([*(" ".join(tokens) for _, tokens in held), audience])
            yield Passage(meeting=meeting, line_ids=[line_id for line_id, _ in held], tokens=text)
            del held[:-1]


@job("meetings.index_meeting")
def index_meeting(meeting_id: str) -> datetime | None:
    if not (meeting := Meeting.objects.defer("url").filter(pk=meeting_id, erased=False, state__in=OVER).first()):
        return None
    readers = {meeting.bringer_id, *meeting.readers.values_list("pk", flat=True)}
    awaited = meeting.bots.filter(collected=False, recording_since__isnull=False).exists()
    fresh = list(passages(meeting, lines_of(meeting), readers))
    with atomic():
        if lifecycle.lock(meeting_id).erased:
            return None
        meeting.passages.all().delete()
        Passage.objects.bulk_create(fresh)
    # A final transcript that comes after the summary corrects the lines.
    now = timezone.now()
    return now + max(now - (meeting.ended_at or now), timedelta(minutes=5)) if awaited else None


def on_changed(meeting: Meeting, **_: object) -> None:
    """Its state, or its readers."""
    if meeting.state in OVER:
        index_meeting.enqueue(meeting.pk)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.passages.all().delete()
