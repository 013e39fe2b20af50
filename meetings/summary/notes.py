"""A meeting's notes as they are stored and sent, and how they read."""

from collections.abc import Iterator
from datetime import date
from typing import Literal, NamedTuple, Self
from uuid import UUID

from pydantic import BaseModel, SerializeAsAny, model_validator

from meetings.summary.headings import day_in_words, wording
from meetings.transcript.lines import clock
from meetings.transcript.quotes import Evidence

Section = Literal["decisions", "action_items", "open_questions", "topics", "progress"]


class Point(BaseModel):
    # Unique within its meeting.
    id: int = 0
    text: str
    evidence: Evidence | None = None
    # Whether the bringer wrote or changed it.
    edited: bool = False
    # Only in notes that were stored without a review: a later remark that may have taken it back.
    later: Evidence | None = None


class ActionItem(Point):
    owner: str | None = None
    # The member whom the bringer gave it to.
    owner_id: UUID | None = None
    # As it was said, and the day that it means where that is certain.
    due: str | None = None
    due_on: date | None = None


class Progress(Point):
    """With no text, it did not come up."""

    asked: str


class Topic(BaseModel):
    heading: str
    points: list[Point] = []


class CarriedItem(ActionItem):
    """Still open from an earlier meeting of the series. Its evidence is what this meeting said of the matter."""

    meeting_id: UUID
    raised_on: date


class Exchange(BaseModel):
    asker: str
    question: str
    answer: str
    # The others are left to the meeting's page.
    mattered: bool = True
    # Whom the agent stood in for, if they must answer it themselves.
    left_for: str = ""


POINT_TYPES: dict[str, type[Point]] = {"action_items": ActionItem, "progress": Progress}


class Placed(BaseModel):
    """A point, with where it belongs."""

    section: Section | Literal["overview"]
    topic: str = ""
    point: SerializeAsAny[Point]
    # If it is not in the notes, why not.
    left_out: str = ""

    @model_validator(mode="before")
    @classmethod
    def _typed_by_section(cls, data: dict[str, object]) -> dict[str, object]:
        return {**data, "point": POINT_TYPES.get(str(data["section"]), Point).model_validate(data["point"])}


class SectionLine(NamedTuple):
    """One line of a section, as plain text. `time` follows it in brackets, as a link to `url` if there is one."""

    text: str
    time: str = ""
    url: str = ""
    point: Point | None = None

    def __str__(self) -> str:
        return f"{self.text} ({self.time})" if self.time else self.text


class Notes(BaseModel):
    # The agent's own, for a meeting that had none.
    title: str = ""
    overview: str
    overview_edited: bool = False
    decisions: list[Point] = []
    action_items: list[ActionItem] = []
    open_questions: list[Point] = []
    topics: list[Topic] = []
    progress: list[Progress] = []
    carried_over: list[CarriedItem] = []
    chat: list[Exchange] = []
    caveats: list[str] = []
    # How far they can be trusted: nothing but speech, reviewed for meaning, or with only their quotes checked.
    basis: Literal["excerpts", "reviewed", "unreviewed"] = "unreviewed"
    language: str = "en"
    # Empty for readers who cannot open the meeting's page.
    page_url: str = ""

    @model_validator(mode="after")
    def _number_the_points(self) -> Self:
        """Action items first, so that in notes stored without ids the nth of them is point n."""
        points = [point for _, _, points in self._lists() for point in points]
        for number, point in enumerate(points if not any(point.id for point in points) else (), 1):
            point.id = number
        return self

    def _lists(self) -> Iterator[tuple[Section, str, list[Point]]]:
        sections: tuple[Section, ...] = ("action_items", "decisions", "open_questions", "progress")
        yield from ((section, "", getattr(self, section)) for section in sections)
        yield from (("topics", topic.heading, topic.points) for topic in self.topics)

    def points(self) -> list[Placed]:
        return [
            Placed(section=name, topic=topic, point=each) for name, topic, points in self._lists() for each in points
        ]

    def add(self, placed: Placed) -> None:
        if placed.section == "overview":
            self.overview = f"{self.overview} {placed.point.text}".strip()
            return
        if placed.section == "topics" and placed.topic not in [topic.heading for topic in self.topics]:
            self.topics.append(Topic(heading=placed.topic))
        points = next(points for *place, points in self._lists() if place == [placed.section, placed.topic])
        points.append(placed.point)

    def remove(self, point_id: int) -> None:
        for _, _, points in self._lists():
            points[:] = [point for point in points if point.id != point_id]
        self.topics = [topic for topic in self.topics if topic.points]

    @property
    def gist(self) -> str:
        return f"{self.overview} ({wording(self.language).edited})" if self.overview_edited else self.overview

    def outline(self) -> list[tuple[str, list[SectionLine]]]:
        """Headings and their entries, without the empty ones."""
        words = wording(self.language)
        left = [each for each in self.chat if each.left_for]
        sections = [
            (words.left_for.format(left[0].left_for if left else ""), map(_exchange, left)),
            (words.decisions, map(self.entry, self.decisions)),
            (words.action_items, map(self.entry, self.action_items)),
            (words.open_questions, map(self.entry, self.open_questions)),
            (words.progress, map(self.entry, self.progress)),
            *((topic.heading or words.discussion, map(self.entry, topic.points)) for topic in self.topics),
            (words.carried_over, map(self.entry, self.carried_over)),
            (words.chat, (_exchange(each) for each in self.chat if each.mattered and not each.left_for)),
        ]
        return [(heading, listed) for heading, entries in sections if (listed := list(entries))]

    def sections(self) -> list[tuple[str, list[str]]]:
        """The same for a place that cannot link."""
        return [(heading, list(map(str, entries))) for heading, entries in self.outline()]

    def as_text(self) -> str:
        lists = ["\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in self.sections()]
        return "\n\n".join(filter(None, [self.gist, *lists, " ".join(self.caveats)]))

    def entry(self, point: Point) -> SectionLine:
        words, evidence, text, remarks = wording(self.language), point.evidence, point.text, []
        if evidence and text == evidence.quote:
            named = isinstance(point, ActionItem) and point.owner == evidence.speaker
            text = f"“{text}”" if named else f"“{text}” — {evidence.speaker}"
        if isinstance(point, Progress):
            text = f"{point.asked} → {text or words.not_heard}"
        if isinstance(point, ActionItem):
            text = f"{point.owner}: {text}" if point.owner else text
            if point.due_on:
                remarks.append(f"{words.due} {day_in_words(point.due_on, self.language)}")
            elif point.due and point.due.casefold() not in text.casefold():
                remarks.append(point.due)
        if isinstance(point, CarriedItem):
            remarks.append(f"{words.raised} {day_in_words(point.raised_on, self.language)}")
        if point.later:
            text += f" — {words.later}, {point.later.speaker}: “{point.later.quote}”"
        text = " · ".join([text, *remarks, *[words.edited] * point.edited])
        if not evidence:
            return SectionLine(text, point=point)
        url = f"{self.page_url}#line-{evidence.line_id}" if self.page_url and evidence.line_id else ""
        return SectionLine(text, clock(evidence.start), url, point)


def _exchange(exchange: Exchange) -> SectionLine:
    answer = f" → {exchange.answer}" if exchange.answer else ""
    return SectionLine(f"{exchange.asker}: “{exchange.question}”{answer}")
