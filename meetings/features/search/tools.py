"""Search as a tool: for an agent in a private conversation, and with other reads for a member's own assistant."""

from typing import Any
from uuid import UUID

from pydantic import Field

from agents.models import Turn
from agents.tools.gateway import MemberTool, Tool
from agents.turns import mark_read
from meetings.core import access
from meetings.features.search.finding import Query, find
from meetings.models import Meeting
from meetings.tools import IN_CONVERSATION, is_private, passages_about, shown_to_agent
from meetings.transcript.lines import as_text, lines_of
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.text import Text
from willow.validation import Input

ABOUT = "Search what was said in past meetings. Each result gives the meeting, the speaker and the time: cite them."
NOTHING = "Nothing in your meetings matches."


class Search(Input):
    question: Text = Field(min_length=1, max_length=500, description="A few words, or a question")


class OneMeeting(Input):
    meeting_id: UUID


class SearchOne(Search, OneMeeting):
    pass


def _for_agent(turn: Turn, arguments: Search) -> object:
    if not is_private(turn):
        raise Refusal("Others may read this conversation, so I don't search your meetings here. Ask me privately.")
    hits = find(turn.member, Query(q=arguments.question, limit=10), shown_to_agent(turn))
    for meeting_id in {hit.meeting_id for hit in hits}:
        mark_read(turn, meeting_id)
    return [hit.model_dump(exclude={"line_id", "start"}) for hit in hits] or NOTHING


def _for_member(member: Member, arguments: Search) -> object:
    return [hit.model_dump() for hit in find(member, Query(q=arguments.question))] or NOTHING


def _readable(member: Member, meeting_id: UUID) -> Meeting:
    meeting = access.find_meeting(member, meeting_id)
    access.require_read(member, meeting)
    return meeting


def _list(member: Member, _: Input) -> list[dict[str, Any]]:
    latest = access.for_a_list(member, access.readable_meetings(member)).order_by("-starts_at")[:50]
    return [
        {"meeting_id": pk, "title": title, "state": state, "starts_at": starts_at}
        for pk, title, state, starts_at in latest.values_list("pk", "title", "state", "starts_at")
    ]


def _summary(member: Member, arguments: OneMeeting) -> str:
    meeting = _readable(member, arguments.meeting_id)
    return (access.may_read_notes(member, meeting) and meeting.summary) or "There is no summary."


def _transcript(member: Member, arguments: OneMeeting) -> str:
    return as_text(lines_of(_readable(member, arguments.meeting_id))) or "Nothing has been heard."


def _passages(member: Member, arguments: SearchOne) -> str:
    return passages_about(_readable(member, arguments.meeting_id), arguments.question)


SEARCH_MEETINGS = Tool("search_meetings", ABOUT, Search, _for_agent, IN_CONVERSATION, read_only=True)
MEMBER_TOOLS = (
    MemberTool("search_meetings", ABOUT, Search, _for_member),
    MemberTool("list_meetings", "Your 50 latest meetings.", Input, _list),
    MemberTool("read_summary", "A meeting's summary.", OneMeeting, _summary),
    MemberTool("read_transcript", "Everything said in a meeting so far.", OneMeeting, _transcript),
    MemberTool("search_transcript", "The passages of a meeting that bear on a question.", SearchOne, _passages),
)
