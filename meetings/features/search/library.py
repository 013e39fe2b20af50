"""What can be looked up across a member's meetings. Each result names its meeting, and links to its line."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from pydantic import Field

from meetings.core import access
from meetings.features.action_items import listing
from meetings.features.action_items.api import show
from meetings.features.action_items.models import Item, Listing
from meetings.features.search.filters import Filters, chosen, title_of
from meetings.features.search.finding import Query, find
from meetings.models import Meeting, State
from meetings.summary.stored import notes_of
from willow.api.paging import Page, Paging, page
from willow.orgs.models import Member
from willow.text import Line, Text

type Result = dict[str, Any]
PASSED_ON = (*Filters.model_fields, "cursor")


class Listed(Filters):
    limit: int | None = Field(None, ge=1, le=50)
    cursor: Text | None = Field(None, max_length=100, description="`next_cursor` of the page before")


class Search(Listed):
    question: Text = Field(min_length=1, max_length=500, description="A few words that would have been used")


class Items(Listed):
    mine: bool = Field(False, description="Only those that the member promised or was given")
    owner: Line = Field("", max_length=100, description="Only those of the person with this name")
    state: Literal["open", "done", "dismissed", "any"] = "open"


@dataclass(frozen=True)
class Library:
    member: Member
    # Which of the meetings that they may read.
    among: Q = field(default_factory=Q)

    def search(self, asked: Search, limit: int) -> Page[Result]:
        query = Query(q=asked.question, limit=limit, **{name: getattr(asked, name) for name in PASSED_ON})
        found = find(self.member, query, self.among)
        hits = [hit.model_dump() | {"starts_at": self._local(hit.starts_at)} for hit in found.items]
        return Page(items=hits, next_cursor=found.next_cursor)

    def meetings(self, asked: Listed, limit: int) -> Page[Result]:
        def one(meeting: Meeting) -> Result:
            about = {"state": meeting.state, "recurring": bool(meeting.series), "url": meeting.page_url}
            return self._named(meeting) | about

        meetings = chosen(self.member, asked, self.among).only("title", "service", "starts_at", "state", "series")
        return page(meetings, Paging(cursor=asked.cursor, limit=limit), one, "-starts_at")

    def action_items(self, asked: Items, limit: int) -> Page[Result]:
        meetings = chosen(self.member, asked, self.among).filter(Q(notes_held=False) | Q(bringer=self.member))
        items = Item.objects.filter(meeting__in=meetings)
        if asked.mine or asked.owner:  # one person's are found sooner in the member's list than through each meeting
            whose = _owned_by(asked.owner, self.member) if asked.owner else Q(owner__in=listing.names_of(self.member))
            theirs = Listing.objects.filter(whose, member=self.member).values("item_id")
            items = Item.objects.filter(Exists(meetings.filter(pk=OuterRef("meeting_id"))), pk__in=theirs)
        if asked.state != "any":
            items = items.filter(state=asked.state)
        if asked.mine:
            items = items.filter(listing.owned_by(self.member))
        ids = page(items.only("pk"), Paging(cursor=asked.cursor, limit=limit), lambda item: item.pk, "-pk")
        found = listing.readable(self.member).filter(pk__in=ids.items).order_by("-pk")
        shown = [show(item).model_dump() | self._named(item.meeting) for item in found]
        return Page(items=shown, next_cursor=ids.next_cursor)

    def lacks_notes(self, asked: Filters) -> bool:
        return chosen(self.member, asked, self.among).filter(state=State.DONE, summary="").exists()

    def notes(self, meeting: Meeting, *, carried_over: bool) -> str:
        """What they carry over is from other meetings, which `among` may leave out."""
        if not (meeting.summary and access.may_read_notes(self.member, meeting)):
            return "There is no summary."
        notes = notes_of(meeting)
        notes.page_url, notes.carried_over = meeting.page_url, notes.carried_over * carried_over
        opening = f"{title_of(meeting)}, {self._local(meeting.starts_at):%A %Y-%m-%d %H:%M} {meeting.page_url}"
        sections = [
            "\n".join([heading, *(f"- {entry} {entry.url}".rstrip() for entry in entries)])
            for heading, entries in notes.outline()
        ]
        return "\n\n".join(filter(None, [opening, notes.gist, *sections, " ".join(notes.caveats)]))

    def _named(self, meeting: Meeting) -> dict[str, UUID | str | datetime]:
        return {"meeting_id": meeting.pk, "title": title_of(meeting), "starts_at": self._local(meeting.starts_at)}

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.member.zone).replace(microsecond=0)


def _owned_by(name: str, member: Member) -> Q:
    """Notes may call Tom Baker "Tom", and so may whoever asks."""
    name = name.casefold()
    colleagues = member.organization.members.only("name", "email", "organization_id")
    given = [str(each.pk) for each in colleagues if name in listing.names_of(each)]
    return Q(owner__in=[name, name.split()[0], *given]) | Q(owner__startswith=f"{name} ")
