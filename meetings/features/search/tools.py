"""The library as tools: for an agent in a private conversation, and for a member's own assistant."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from pydantic import Field

from agents.models import Turn
from agents.tools.gateway import MemberTool, Tool
from agents.turns import mark_read
from meetings.core import access
from meetings.features.search.finding import HITS_A_MEETING
from meetings.features.search.library import Items, Library, Listed, Result, Search
from meetings.models import Meeting
from meetings.tools import IN_CONVERSATION, is_private, passages_about, shown_to_agent
from meetings.transcript.lines import as_text, lines_of
from willow.api.paging import Page
from willow.errors import NotFound, Refusal
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input

NOTHING = "Nothing in your meetings matches."
NOTES = "A past meeting's notes: overview, decisions, action items and open questions, with links to the lines."
# What a model has no use for, and would pay for.
UNNEEDED = ("id", "point_id", "line_id", "start", "owner_id", "edited", "evidence")


class OneMeeting(Input):
    meeting_id: UUID


class SearchOne(OneMeeting):
    question: Text = Field(min_length=1, max_length=500, description="A few words, or a question")


class Lookup(NamedTuple):
    name: str
    description: str
    arguments: type[Listed]
    run: Callable[[Library, Any, int], Page[Result]]
    # The size of a page, unless it is asked for.
    for_agent: int
    for_member: int


LOOKUPS = (
    Lookup(
        "search_meetings",
        "Search the titles, notes and transcripts of past meetings. Cite each result's url.",
        Search,
        Library.search,
        10,
        20,
    ),
    Lookup("list_meetings", "The member's meetings, the latest first.", Listed, Library.meetings, 20, 50),
    Lookup(
        "list_action_items",
        "Action items from the meetings' notes. The dates are the meetings'. Cite each one's url.",
        Items,
        Library.action_items,
        20,
        100,
    ),
)


def out_of_reach(member: Member, shown: Q) -> bool:
    """Whether the member may read meetings that an agent is not shown."""
    heard = access.readable_meetings(member).filter(erased=False, joined_at__isnull=False)
    return bool(shown) and access.for_a_list(member, heard).exclude(shown).exists()


def _library_of(turn: Turn) -> Library:
    if not is_private(turn):
        raise Refusal("Others may read this conversation, so I don't search your meetings here. Ask me privately.")
    return Library(turn.member, shown_to_agent(turn))


def _mark_read(turn: Turn, meeting_ids: Iterable[UUID]) -> None:
    """A title is as much the meeting's as its words are. One erased meanwhile would not have found these marks."""
    with atomic():
        for meeting_id in (read := set(meeting_ids)):
            mark_read(turn, meeting_id)
    if Meeting.objects.filter(pk__in=read, erased=True).exists():
        raise Refusal("One of those meetings was erased just now. Ask again.")


def _for_agent(lookup: Lookup, turn: Turn, asked: Listed) -> Result:
    library = _library_of(turn)
    found = lookup.run(library, asked, asked.limit or lookup.for_agent)
    _mark_read(turn, (each["meeting_id"] for each in found.items))
    items = [{name: value for name, value in each.items() if value and name not in UNNEEDED} for each in found.items]
    return {"items": items, "next_cursor": found.next_cursor, "note": " ".join(_gaps(library, asked, items))}


def _gaps(library: Library, asked: Listed, items: list[Result]) -> Iterator[str]:
    """Why there may be more than was found, so that a part is not taken for the whole."""
    hits = Counter(each["meeting_id"] for each in items)
    if isinstance(asked, Search) and len(hits) > 1 and HITS_A_MEETING in hits.values():
        yield f"Each meeting gives its best {HITS_A_MEETING} at most, unless it is the only one searched."
    if isinstance(asked, Items) and library.lacks_notes(asked):
        yield "Some of those meetings have no notes, and so no action items."
    if out_of_reach(library.member, library.among):
        yield f"Some of your meetings are not open to this agent. {settings.BASE_URL}/search covers them all."


def _notes_for_agent(turn: Turn, asked: OneMeeting) -> str:
    library = _library_of(turn)
    shown = access.readable_meetings(turn.member).filter(library.among, erased=False)
    if not (meeting := shown.filter(pk=asked.meeting_id).first()):
        raise NotFound("There is no such meeting.")
    _mark_read(turn, [meeting.pk])
    return library.notes(meeting, carried_over=False)


def _for_member(lookup: Lookup, member: Member, asked: Listed) -> object:
    """A plain list, whose last item says where the next page begins."""
    found = lookup.run(Library(member), asked, asked.limit or lookup.for_member)
    if found.next_cursor and found.items:
        found.items[-1]["next_cursor"] = found.next_cursor
    return NOTHING if isinstance(asked, Search) and not found.items else found.items


def _readable(member: Member, meeting_id: UUID) -> Meeting:
    meeting = access.find_meeting(member, meeting_id)
    access.require_read(member, meeting)
    return meeting


def _notes(member: Member, asked: OneMeeting) -> str:
    return Library(member).notes(_readable(member, asked.meeting_id), carried_over=True)


def _transcript(member: Member, asked: OneMeeting) -> str:
    return as_text(lines_of(_readable(member, asked.meeting_id))) or "Nothing has been heard."


def _passages(member: Member, asked: SearchOne) -> str:
    return passages_about(_readable(member, asked.meeting_id), asked.question)


TOOLS = (
    *(
        Tool(each.name, each.description, each.arguments, partial(_for_agent, each), IN_CONVERSATION, read_only=True)
        for each in LOOKUPS
    ),
    Tool("read_summary", NOTES, OneMeeting, _notes_for_agent, IN_CONVERSATION, read_only=True),
)
MEMBER_TOOLS = (
    *(MemberTool(each.name, each.description, each.arguments, partial(_for_member, each)) for each in LOOKUPS),
    MemberTool("read_summary", NOTES, OneMeeting, _notes),
    MemberTool("read_transcript", "Everything said in a meeting so far.", OneMeeting, _transcript),
    MemberTool("search_transcript", "The passages of a meeting that bear on a question.", SearchOne, _passages),
)
