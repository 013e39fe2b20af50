"""Searches the meetings that a member may read."""

from collections import Counter
from datetime import datetime
from uuid import UUID

import orjson
from django.db import connection
from django.db.models import Q
from pydantic import BaseModel, Field

from meetings.core import access
from meetings.features.search.index import BETWEEN, reader_token, tokens_to_find
from meetings.models import Line, Meeting
from meetings.transcript.lines import Said, clock
from meetings.transcript.sentences import gist
from willow.database.connection import select
from willow.orgs.models import Member
from willow.text import Text
from willow.validation import Input

MAX_TERMS = 8
# Only the latest matches are ranked, which is what keeps a common word as quick as a rare one.
CANDIDATES = 300
HITS_A_MEETING = 3
HIT_CHARS = 400

MATCHING = {
    "sqlite": """SELECT passage.meeting_id, passage.line_ids, passage.tokens
                 FROM search_index JOIN search_passage AS passage ON passage.id = search_index.rowid
                 WHERE search_index MATCH %s ORDER BY search_index.rowid DESC LIMIT %s""",
    "postgresql": """SELECT meeting_id, line_ids::text, tokens FROM search_passage
                     WHERE vector @@ %s::tsquery ORDER BY id DESC LIMIT %s""",
}
OPERATORS = {"sqlite": (" AND ", " OR "), "postgresql": (" & ", " | ")}


class Query(Input):
    q: Text = Field(min_length=1, max_length=500, description="A few words, or a question. Names of speakers count.")
    limit: int = Field(20, ge=1, le=50)


class Hit(BaseModel):
    meeting_id: UUID
    title: str
    starts_at: datetime
    line_id: int
    speaker: str
    start: float = Field(description="Seconds from the start of recording")
    time: str
    text: str
    url: str


def find(member: Member, query: Query, among: Q | None = None) -> list[Hit]:
    """Lines that have the most of the words come first, and of those the latest."""
    best = _best_lines(member, tokens_to_find(query.q)[:MAX_TERMS])
    # The index only narrows the search: who may read is decided here, as everywhere else.
    readable = access.readable_meetings(member).filter(among or Q(), erased=False)
    readable = readable.only("title", "service", "starts_at")
    ranked = list(dict.fromkeys(best.values()))
    most = HITS_A_MEETING if ranked[1:] else query.limit
    meetings: dict[UUID, Meeting] = {}
    while ranked and len(meetings) < query.limit:
        meetings |= {meeting.pk: meeting for meeting in readable.filter(pk__in=ranked[: query.limit])}
        del ranked[: query.limit]
    shown: Counter[UUID] = Counter()
    chosen = []
    for line_id, meeting_id in best.items():
        shown[meeting_id] += 1
        if meeting_id in meetings and shown[meeting_id] <= most:
            chosen.append(line_id)
    rows = Line.objects.filter(pk__in=chosen[: query.limit]).values_list(*Said._fields)
    lines = sorted(map(Said._make, rows), key=lambda line: chosen.index(line.id))
    return [
        Hit(
            meeting_id=(meeting := meetings[best[line.id]]).pk,
            title=meeting.title or f"{meeting.get_service_display()} call",
            starts_at=meeting.starts_at,
            line_id=line.id,
            speaker=line.speaker,
            start=line.start,
            time=clock(line.start),
            text=gist(line, query.q, HIT_CHARS).text,
            url=f"{meeting.page_url}#line-{line.id}",
        )
        for line in lines
    ]


def _best_lines(member: Member, wanted: list[str]) -> dict[int, UUID]:
    """The ids of the best lines of the passages that match, the best first, each with its meeting's."""
    found = []
    rows = _matching(member, wanted)
    ids = {stored: UUID(str(stored)) for stored in {row[0] for row in rows}}
    for stored, line_ids, tokens in rows:
        counts = [sum(map(line.__contains__, wanted)) for line in tokens.split(BETWEEN)[:-1]]
        most, meeting_id = max(counts), ids[stored]
        pairs = zip(orjson.loads(line_ids), counts, strict=True)
        found += [(most, line_id, meeting_id) for line_id, count in pairs if count == most]
    return {line_id: meeting_id for _, line_id, meeting_id in sorted(found, reverse=True)}


def _matching(member: Member, wanted: list[str]) -> list[tuple[object, str, str]]:
    """Passages with every word or, if there are none, with one or two fewer, but never fewer than half."""
    both, either = OPERATORS[connection.vendor]
    for count in range(len(wanted), max(len(wanted) - 3, (len(wanted) - 1) // 2, 0), -1):
        words = at_least(count, wanted, both, either)
        query = f"{reader_token(member.pk)}{both}({words})"
        if rows := select(MATCHING[connection.vendor], [query, CANDIDATES]):
            return rows
    return []


def at_least(count: int, words: list[str], both: str, either: str) -> str:
    """A query for that many of the words, by halves. Listing every combination is several times slower to match."""
    if count in (1, len(words)):
        return (either if count == 1 else both).join(words)
    left, right = words[: len(words) // 2], words[len(words) // 2 :]
    splits = ([(n, left), (count - n, right)] for n in range(max(count - len(right), 0), min(count, len(left)) + 1))
    ways = (both.join(f"({at_least(n, half, both, either)})" for n, half in split if n) for split in splits)
    return either.join(f"({way})" for way in ways)
