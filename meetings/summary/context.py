"""A meeting that is over, as the summary and its review are given it."""

from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import Any

from pydantic import BaseModel

from agents.platforms.willow.fitting import tokens
from meetings.core.context import MeetingContext, fitting, stretches
from meetings.models import Meeting
from meetings.summary.checking import Check
from meetings.summary.claims import Summary
from meetings.summary.vocabulary import terms_of
from meetings.text.ranking import search
from meetings.transcript.attendance import Stay, describe, stays_in
from meetings.transcript.lines import Said, lines_of
from meetings.transcript.own_voice import said_by_people
from willow.text import one_line


class SummaryContext(MeetingContext):
    @cached_property
    def attendees(self) -> list[Stay]:
        return [stay for stay in stays_in(self.meeting, self.lines) if stay["name"] != self.meeting.agent.name]

    @cached_property
    def vocabulary(self) -> list[str]:
        return terms_of(self.meeting.organization_id)

    @property
    def given_title(self) -> str:
        """Not one that the agent made up for earlier notes."""
        return "" if self.meeting.title == (self.meeting.notes or {}).get("title") else self.meeting.title

    def about(self) -> str:
        facts = {
            "Title": self.given_title,
            "People": describe(self.attendees),
            "Vocabulary": ", ".join(self.vocabulary),
        }
        return "".join(f"{name}: {fact}\n" for name, fact in facts.items() if fact)

    def as_data(self) -> dict[str, Any]:
        more = {"title": self.given_title, "attendees": self.attendees, "vocabulary": self.vocabulary}
        return {"meeting": super().as_data()["meeting"] | more}

    def as_blocks(self) -> tuple[list[str], str]:
        """The review is shown less of the chat, so that comes after what the cache can serve it."""
        return [self.heading("Transcript") + "".join(stretches(self.lines))], self.chat_text()

    def objection(self, output: BaseModel) -> str | None:
        invented = isinstance(output, Summary) and Check(output, self.record).is_invented
        return "what it wrote was not in the transcript" if invented else None


class ReviewContext(SummaryContext):
    """Without the brief and the agent's own answers, which must bear nothing out."""

    brief = ""
    merges_parts = False

    def __init__(self, meeting: Meeting, claims: list[dict[str, Any]]) -> None:
        super().__init__(meeting)
        self.claims = claims

    @cached_property
    def lines(self) -> list[Said]:
        return said_by_people(self.meeting.pk, lines_of(self.meeting))

    @cached_property
    def chat(self) -> list[tuple[str, str]]:
        return [(line.speaker, line.text) for line in self.record.said if not line.id]

    def as_data(self) -> dict[str, Any]:
        return super().as_data() | {"claims": self.claims}

    def as_blocks(self) -> tuple[list[str], str]:
        settled, chat = super().as_blocks()
        return settled, chat + _listed(self.claims)

    def parts(self, room: int) -> list[str]:
        """A few claims at a time, each with the passages from all over the meeting that bear on it."""
        said = [(line.speaker, line.text) for line in self.lines]
        heading = self.heading("Passages of the transcript that bear on the claims")
        at_once, parts = max(room // 2000, 1), []
        for first in range(0, len(self.claims), at_once):
            claims = self.claims[first : first + at_once]
            free = room - tokens(heading + _listed(claims))
            # With its time and speaker, a word of speech takes up to three tokens.
            asked = (f"{claim['text']} {claim.get('quote', '')}" for claim in claims)
            found = sorted({at for each in asked for at in search(said, each, free // 3 // len(claims))})
            rows = [("" if at - 1 in found else "…\n") + self.rows[at] for at in found]
            parts.append(heading + "".join(rows[: fitting(rows, free)]) + _listed(claims))
        return parts


def _listed(claims: list[dict[str, Any]]) -> str:
    """No cache can serve these, and as JSON they would take half as many tokens again."""
    listed = "\nClaims:\n"
    for section, its in groupby(claims, itemgetter("section")):
        listed += f"In {section}:\n"
        for claim in its:
            details = (f" | {name}: {fact}" for name, fact in claim.items() if name not in ("id", "section", "text"))
            listed += one_line(f"#{claim['id']} {claim['text']}{''.join(details)}") + "\n"
    return listed
