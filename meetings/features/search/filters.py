"""Choosing among the meetings that a member may read."""

import re
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from meetings.core import access
from meetings.core.period import Period
from meetings.features.search.index import name_tokens
from meetings.models import Meeting
from willow.errors import NotFound
from willow.orgs.models import Member
from willow.text import Line
from willow.validation import Input


class Filters(Period, Input):
    title: Line = Field("", max_length=100, description="Words of the meeting's title")
    person: Line = Field("", max_length=100, description="The name of someone who was in the call")
    series_of: UUID | None = Field(None, description="A meeting's id: only its recurring series")
    meeting_id: UUID | None = Field(None, description="Only this meeting")


def chosen(member: Member, filters: Filters, among: Q | None = None) -> QuerySet[Meeting]:
    readable = access.readable_meetings(member).filter(among or Q(), erased=False)
    tests = [filters.starting_in(member.zone), *map(in_title, filters.title.split())]
    if filters.person:
        tests += [Q(search_entry__people__contains=token) for token in name_tokens(filters.person) or ["?"]]
    if filters.series_of:
        if not (one := readable.filter(pk=filters.series_of).only("series").first()):
            raise NotFound("There is no such meeting.")
        tests.append(Q(series=one.series) if one.series else Q(pk=one.pk))
    if filters.meeting_id:
        return readable.filter(*tests, pk=filters.meeting_id)
    return access.for_a_list(member, readable.filter(*tests))


def in_title(word: str) -> Q:
    """SQLite's LIKE is the quicker, but knows the cases of English letters only."""
    return Q(title__icontains=word) if word.isascii() else Q(title__iregex=re.escape(word))


def title_of(meeting: Meeting) -> str:
    return meeting.title or f"{meeting.get_service_display()} call"
