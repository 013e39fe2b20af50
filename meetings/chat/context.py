"""A call that is going on, as a turn that answers the room is given it. Nothing here is the bringer's alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.utils import timezone

from agents.models import Turn
from agents.platforms.willow.fitting import tokens
from meetings.core.context import MeetingContext
from meetings.models import Meeting
from meetings.transcript.attendance import Absence, Stay, absence_of, describe, stays_in
from meetings.transcript.lines import clock
from meetings.transcript.so_far import so_far

# In a webinar, the rest would crowd out the transcript.
MAX_STAYS = 100

# Each gives more that the room may be told, by the name of its field in a harness's turn.
room_facts: list[Callable[[Meeting, Turn], dict[str, str]]] = []


class RoomContext(MeetingContext):
    brief = ""  # it is the bringer's

    def __init__(self, meeting: Meeting, turn: Turn) -> None:
        super().__init__(meeting)
        self.turn, self.asker, self.facts = turn, turn.author_name, {"title": meeting.title}
        self.lines, self.chat, self.moves = so_far(meeting)
        for more in room_facts:
            self.facts |= more(meeting, turn)

    @cached_property
    def attendees(self) -> list[Stay]:
        return [
            stay
            for stay in stays_in(self.meeting, self.lines, self.moves)
            if stay["name"] != self.turn.session.agent.name
        ]

    @cached_property
    def missed(self) -> Absence | None:
        return absence_of(self.asker, self.attendees)

    def about(self) -> str:
        return "".join(f"{name.replace('_', ' ').capitalize()}: {fact}\n" for name, fact in self.facts.items() if fact)

    def as_data(self) -> dict[str, Any]:
        more = {"now": timezone.now(), "attendees": self.attendees, "missed": self.missed and self.missed._asdict()}
        return {"meeting": super().as_data()["meeting"] | self.facts | more}

    def as_blocks(self) -> tuple[list[str], str]:
        settled, rest = super().as_blocks()
        return settled, rest + self._present_moment()

    def excerpt(self, question: str, room: int) -> str:
        ending = self._present_moment()[-room:]
        return super().excerpt(question, room - tokens(ending)) + ending

    def _present_moment(self) -> str:
        """It comes last, since it changes with each question and what goes before can be cached."""
        now = timezone.localtime(timezone.now(), self.meeting.bringer.zone)
        text = f"\nPeople: {describe(self.attendees[:MAX_STAYS])}" if self.attendees else ""
        if self.missed:
            text += f"\n{self.asker}, who asks, missed {clock(self.missed.start)} to {clock(self.missed.end)}."
        return f"{text}\nIt is now {now:%H:%M %Z}, {clock(self.seconds_in(now))} into the transcript.\n"
