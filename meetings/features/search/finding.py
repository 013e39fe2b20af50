"""Searches the meetings that a member may read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple
from uuid import UUID

import orjson
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Length
from pydantic import BaseModel, Field

from meetings.features.search.filters import Filters, chosen, in_title, title_of
from meetings.features.search.index import BETWEEN, tokens_to_find
from meetings.features.search.models import ENTRY_SHIFT
from meetings.features.search.written import TITLE, written_about
from meetings.models import Line, Meeting
from meetings.text.words import COMMON
from meetings.transcript.lines import Said, clock
from meetings.transcript.sentences import gist
from willow.api.paging import Page, Paging, page
from willow.database.connection import planned_each_time, select
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.text import Text

MAX_TERMS = 8
# Meetings are ranked this many at a time, the latest first, so a common word takes no more reading than a rare one.
WINDOW = 25
# Of the latest titles that have the words, the closest few are ranked with the first of those, however old they are.
NAMED, MAX_TITLES = 10, 500
HITS_A_MEETING = 3
HIT_CHARS = 400

MATCHING = {
    "sqlite": f"""SELECT meeting_id FROM search_entry
                  WHERE id IN (SELECT rowid >> {ENTRY_SHIFT} FROM search_index WHERE search_index MATCH %s)""",
    "postgresql": "SELECT meeting_id FROM search_passage WHERE vector @@ %s::tsquery",
}
OPERATORS = {"sqlite": (" AND ", " OR "), "postgresql": (" & ", " | ")}
# How many of the words a passage needs, how many hits of a window to skip, and where that window begins.
CURSOR = re.compile(r"([1-8])_(\d{1,6})_(.{0,100})")


class Query(Filters):
    q: Text = Field(min_length=1, max_length=500, description="A few words, or a question. Names of speakers count.")
    limit: int = Field(20, ge=1, le=50)
    cursor: Text | None = Field(None, max_length=120, description="`next_cursor` of the page before")


class Hit(BaseModel):
    kind: Literal["line", "title", "notes"]
    meeting_id: UUID
    title: str
    starts_at: datetime
    line_id: int | None = Field(description="For a point of the notes, the line that bears it out, if there is one")
    speaker: str | None = Field(description="Only for a line")
    start: float | None = Field(description="Seconds from the start of recording")
    time: str | None
    text: str
    url: str
    partial: bool = Field(description="Nothing had all of the words, and this has some")


class Match(NamedTuple):
    meeting_id: UUID
    # A line's id, or a key of what is written about the meeting.
    key: int | str
    score: int
    partial: bool
    cursor: str = ""


def find(member: Member, query: Query, among: Q | None = None) -> Page[Hit]:
    meetings = chosen(member, query, among)
    # A plan that suits a rare word reads the whole index for a common one.
    with planned_each_time():
        matches = list(islice(_matches(meetings, query.q, query.cursor), query.limit + 1))
    following = matches.pop().cursor if matches[query.limit :] else None
    return Page(items=list(_hits(matches, query.q)), next_cursor=following)


def _matches(meetings: QuerySet[Meeting], question: str, cursor: str | None) -> Iterator[Match]:
    """In passages with every word or, if there are none, with one or two fewer, but never fewer than half."""
    wanted, named = tokens_to_find(question)[:MAX_TERMS], _named(meetings, question)
    counts = range(len(wanted), max(len(wanted) - 3, (len(wanted) - 1) // 2, 0), -1)
    if cursor:
        if not (place := CURSOR.fullmatch(cursor)) or int(place[1]) not in counts:
            raise Refusal("cursor: must be the `next_cursor` of the page before")
        yield from islice(_windows(meetings, named, wanted, int(place[1]), place[3]), int(place[2]), None)
        return
    for count in counts:
        if first := next(found := _windows(meetings, named, wanted, count, ""), None):
            yield first
            yield from found
            return


def _named(meetings: QuerySet[Meeting], question: str) -> Iterable[UUID]:
    """Those with each word in their title. The shortest has least else."""
    typed = [word for word in re.findall(r"\w+", question) if word.casefold() not in COMMON][:MAX_TERMS]
    latest = meetings.filter(*map(in_title, typed)).exclude(state__in=Meeting.OPEN).order_by("-starts_at")[:MAX_TITLES]
    named = Meeting.objects.filter(pk__in=latest).order_by(Length("title"), "-starts_at", "pk")
    return named.values_list("pk", flat=True)[:NAMED]


def _windows(
    meetings: QuerySet[Meeting], named: Iterable[UUID], wanted: list[str], count: int, begins: str | None
) -> Iterator[Match]:
    words = at_least(count, wanted, *OPERATORS[connection.vendor])
    matching = meetings.filter(pk__in=RawSQL(MATCHING[connection.vendor], [words])).only("starts_at")
    while begins is not None:
        window = page(matching, Paging(cursor=begins, limit=WINDOW), lambda meeting: meeting.pk, "-starts_at")
        most = HITS_A_MEETING if begins or window.items[1:] else None
        ahead = list(named) if count == len(wanted) and (begins or window.next_cursor) else []
        meeting_ids = ahead * (not begins) + [pk for pk in window.items if pk not in ahead]
        for number, match in enumerate(_ranked(meeting_ids, wanted, count, most)):
            yield match._replace(cursor=f"{count}_{number}_{begins}")
        begins = window.next_cursor


def _ranked(meeting_ids: list[UUID], wanted: list[str], count: int, most: int | None) -> Iterator[Match]:
    """Those with the most words first; among equals titles, then the meetings in turn, their notes before its lines."""

    def rank(match: Match) -> tuple[int, bool, int, bool]:
        return -match.score, match.key != TITLE, meeting_ids.index(match.meeting_id), isinstance(match.key, int)

    shown: Counter[UUID] = Counter()
    for match in sorted(dict.fromkeys(_best_of_passages(meeting_ids, wanted, count)), key=rank):
        shown[match.meeting_id] += 1
        if not most or shown[match.meeting_id] <= most:
            yield match


def _best_of_passages(meeting_ids: list[UUID], wanted: list[str], count: int) -> Iterator[Match]:
    """A word of the title counts for each line, though half as much as one of the line's own."""
    enough = " + ".join(["CAST(tokens LIKE %s AS integer)"] * len(wanted))
    sql = f"SELECT CAST(line_ids AS text), tokens FROM search_passage WHERE meeting_id = %s AND {enough} >= %s"
    for meeting_id in meeting_ids:
        for keys, tokens in select(f"{sql} ORDER BY id", [meeting_id, *(f"%{token}%" for token in wanted), count]):
            *lines, title = tokens.split(BETWEEN)
            rest = [token for token in wanted if token not in title]
            given = len(wanted) - len(rest)
            scores = [(given + _count(rest, line), _count(wanted, line)) for line in lines]
            best = max(scores)
            for key, (words, own) in zip(orjson.loads(keys), scores, strict=True):
                if (words, own) == best and own and (words > given or not rest or key == TITLE):
                    yield Match(meeting_id, key, words + own, count < len(wanted))


def _count(wanted: list[str], tokens: str) -> int:
    return sum(map(tokens.__contains__, wanted))


def _hits(matches: list[Match], question: str) -> Iterator[Hit]:
    """The words come from the meeting as it is now, so an index that is a moment behind shows nothing stale."""
    noted = {match.meeting_id for match in matches if isinstance(match.key, str) and match.key != TITLE}
    written = {each.pk: written_about(each) for each in Meeting.objects.defer("url").filter(pk__in=noted)}
    meetings = Meeting.objects.only("title", "service", "starts_at").in_bulk({match.meeting_id for match in matches})
    rows = Line.objects.filter(pk__in=[match.key for match in matches if isinstance(match.key, int)])
    lines = {row[0]: Said._make(row) for row in rows.values_list(*Said._fields)}
    for match in matches:
        meeting = meetings[match.meeting_id]
        if match.key == TITLE:
            yield _hit("title", meeting, match, title_of(meeting))
        elif isinstance(match.key, int) and (line := lines.get(match.key)):
            yield _hit("line", meeting, match, gist(line, question, HIT_CHARS).text, line.id, line.start, line.speaker)
        elif isinstance(match.key, str) and (point := written[meeting.pk].get(match.key)):
            text, said = gist(Said(0, "", point.text, 0, 0), question, HIT_CHARS).text, point.evidence
            yield _hit("notes", meeting, match, text, said.line_id if said else None, said.start if said else None)


def _hit(
    kind: Literal["line", "title", "notes"],
    meeting: Meeting,
    match: Match,
    text: str,
    line_id: int | None = None,
    start: float | None = None,
    speaker: str | None = None,
) -> Hit:
    return Hit(
        kind=kind,
        meeting_id=meeting.pk,
        title=title_of(meeting),
        starts_at=meeting.starts_at,
        line_id=line_id,
        speaker=speaker,
        start=start,
        time=None if start is None else clock(start),
        text=text,
        url=meeting.page_url + (f"#line-{line_id}" if line_id else ""),
        partial=match.partial,
    )


def at_least(count: int, words: list[str], both: str, either: str) -> str:
    """A query for that many of the words, by halves. Listing every combination is several times slower to match."""
    if count in (1, len(words)):
        return (either if count == 1 else both).join(words)
    left, right = words[: len(words) // 2], words[len(words) // 2 :]
    splits = ([(n, left), (count - n, right)] for n in range(max(count - len(right), 0), min(count, len(left)) + 1))
    ways = (both.join(f"({at_least(n, half, both, either)})" for n, half in split if n) for split in splits)
    return either.join(f"({way})" for way in ways)
