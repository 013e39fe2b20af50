"""The summary as a structure: `Summary` is what an agent claims, and `Notes` what is left once that is checked."""

from datetime import date
from typing import NamedTuple
from uuid import UUID

from pydantic import BaseModel, Field

from meetings.summary.headings import Wording, wording
from meetings.transcript.lines import clock
from willow.text import Text

MAX_CLAIMS = 200


class Claim(BaseModel):
    text: Text = Field(description="One short sentence")
    quote: Text = Field(description="The words that show it, copied exactly from the transcript")


class ClaimedAction(Claim):
    owner: Text | None = Field(None, description="The name of who took it on, if anyone did")
    due: Text | None = Field(None, description="The deadline in the words that were said, if any")


class ClaimedProgress(Claim):
    asked: Text = Field(description="The point of the brief, in its own words")


class Summary(BaseModel):
    """A meeting's summary. It holds only what was said."""

    overview: Text = Field(min_length=1, description="Two or three sentences")
    decisions: list[Claim] = Field([], max_length=MAX_CLAIMS, description="Each as it finally stood")
    action_items: list[ClaimedAction] = Field([], max_length=MAX_CLAIMS)
    open_questions: list[Claim] = Field([], max_length=MAX_CLAIMS)
    progress: list[ClaimedProgress] = Field(
        [], max_length=MAX_CLAIMS, description="For each point of the brief, if any; an empty quote if it never came up"
    )
    language: Text = Field("", description="The meeting's language, as a code such as en")


class Evidence(BaseModel):
    """Whole sentences, taken from Willow's own record and never from the agent."""

    quote: str
    speaker: str
    start: float
    finish: float
    # None for something typed in the chat.
    line_id: int | None


class Point(BaseModel):
    # The quote itself, when nobody put it in other words that could be checked.
    text: str
    evidence: Evidence | None = None
    # A later remark that may have taken it back.
    later: Evidence | None = None


class ActionItem(Point):
    owner: str | None = None
    # As it was said, and the day that it means where that is certain.
    due: str | None = None
    due_on: date | None = None


class Progress(Point):
    """With no evidence, it did not come up."""

    asked: str


class CarriedItem(ActionItem):
    """Still open from an earlier meeting of the series. Its evidence is what this meeting said of the matter."""

    meeting_id: UUID
    raised_on: date


class Exchange(BaseModel):
    asker: str
    question: str
    answer: str


class Entry(NamedTuple):
    """One line of a section, as plain text. `time` follows it in brackets, as a link to `url` if there is one."""

    text: str
    time: str = ""
    url: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.time})" if self.time else self.text


class Notes(BaseModel):
    """What is stored and sent."""

    overview: str
    decisions: list[Point] = []
    action_items: list[ActionItem] = []
    open_questions: list[Point] = []
    progress: list[Progress] = []
    carried_over: list[CarriedItem] = []
    chat: list[Exchange] = []
    caveats: list[str] = []
    language: str = "en"
    # Empty for readers who cannot open the meeting's page.
    page_url: str = ""

    def outline(self) -> list[tuple[str, list[Entry]]]:
        """Headings and their entries, without the empty ones."""
        words = wording(self.language)
        sections = [
            (words.decisions, [self._entry(point) for point in self.decisions]),
            (words.action_items, [self._entry(item, *_assignment(item, words)) for item in self.action_items]),
            (words.open_questions, [self._entry(point) for point in self.open_questions]),
            (words.progress, [self._progress(point, words) for point in self.progress]),
            (words.carried_over, [self._carried(item, words) for item in self.carried_over]),
            (words.chat, [_exchange(exchange) for exchange in self.chat]),
        ]
        return [(heading, entries) for heading, entries in sections if entries]

    def sections(self) -> list[tuple[str, list[str]]]:
        """The same for a place that cannot link."""
        return [(heading, list(map(str, entries))) for heading, entries in self.outline()]

    def as_text(self) -> str:
        lists = ["\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in self.sections()]
        return "\n\n".join(filter(None, [self.overview, *lists, " ".join(self.caveats)]))

    def _entry(self, point: Point, before: str = "", after: str = "") -> Entry:
        if not (evidence := point.evidence):
            return Entry(f"{before}{point.text}{after}")
        if point.text != evidence.quote:
            text = f"{before}{point.text}{after} — {evidence.speaker}: “{evidence.quote}”"
        else:
            speaker = "" if before == f"{evidence.speaker}: " else f" — {evidence.speaker}"
            text = f"{before}“{evidence.quote}”{after}{speaker}"
        if later := point.later:
            text += f" — {wording(self.language).later}, {later.speaker}: “{later.quote}”"
        url = f"{self.page_url}#line-{evidence.line_id}" if self.page_url and evidence.line_id else ""
        return Entry(text, clock(evidence.start), url)

    def _progress(self, point: Progress, words: Wording) -> Entry:
        return self._entry(point, f"{point.asked} → ", "" if point.evidence else words.not_heard)

    def _carried(self, item: CarriedItem, words: Wording) -> Entry:
        owner, due = _assignment(item, words)
        return self._entry(item, f"{item.raised_on}, {owner}", due)


def _assignment(item: ActionItem, words: Wording) -> tuple[str, str]:
    due = item.due_on or item.due
    return f"{item.owner or words.unassigned}: ", f" ({words.due} {due})" if due else ""


def _exchange(exchange: Exchange) -> Entry:
    answer = f" → {exchange.answer}" if exchange.answer else ""
    return Entry(f"{exchange.asker}: “{exchange.question}”{answer}")
