"""What an agent answers with: a `Summary` of a meeting, and then a `Review` of that summary."""

from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from meetings.text.words import sentences_of
from willow.text import Text, one_line

# In all. It is not in the schema, since Gemini refuses one with several bounded lists.
MAX_STATEMENTS = 2000


class Claim(BaseModel):
    text: Text = Field(description="One sentence in your own words, clear to someone who was not there")
    quote: Text = Field(description="The words that show it, copied exactly from the transcript")


class ClaimedAction(Claim):
    owner: Text | None = Field(None, description="Who took it on, as the list of people spells it; null if nobody")
    due: Text | None = Field(None, description="The whole deadline in the words that were said; null if none was")


class ClaimedProgress(Claim):
    asked: Text = Field(description="What the brief asked you to find out, in a few words")


class ClaimedTopic(BaseModel):
    heading: Text = Field(description="A few words")
    points: list[Claim]


class Summary(BaseModel):
    """A meeting's notes. They hold only what was said."""

    language: Text = Field("", description="The language that these notes are written in, as a code such as en")
    title: Text = Field("", description="What the meeting was about, in at most eight words")
    overview: Text = Field(min_length=1, description="The gist in two to four sentences, the outcome first")
    decisions: list[Claim] = Field([], description="Each as it finally stood")
    action_items: list[ClaimedAction] = Field([])
    open_questions: list[Claim] = Field([])
    topics: list[ClaimedTopic] = Field([], description="The discussion, by topic")
    progress: list[ClaimedProgress] = Field(
        [], description="For each thing that a brief asks about; no quote if it never came up"
    )
    asked_in_chat: list[Text] = Field(
        [], description="Questions put to you in the chat whose answers changed the discussion"
    )

    @model_validator(mode="after")
    def _is_not_endless(self) -> Self:
        if next(islice(statements(self), MAX_STATEMENTS, None), None):
            raise ValueError(f"must make at most {MAX_STATEMENTS} statements")
        return self


class Verdict(BaseModel):
    id: int
    why: Text | None = Field(None, description="If it does not hold, one short sentence on what the meeting shows")
    holds: bool


class Review(BaseModel):
    """A verdict on each claim that was made about a meeting."""

    verdicts: list[Verdict] = Field(min_length=1)


class Statement(NamedTuple):
    """One thing that a summary says, which is checked and reviewed by itself."""

    id: int
    section: str
    text: str
    # None for the title, a heading and a sentence of the overview, which have no quote.
    claim: Claim | None = None
    topic: str = ""


def statements(summary: Summary) -> Iterator[Statement]:
    ids = count(1)
    for sentence in sentences_of(one_line(summary.overview)):
        yield Statement(next(ids), "overview", sentence)
    for section in ("decisions", "action_items", "open_questions", "progress"):
        for claim in getattr(summary, section):
            yield Statement(next(ids), section, one_line(claim.text), claim)
    for topic in summary.topics:
        yield Statement(next(ids), "heading", heading := one_line(topic.heading))
        for claim in topic.points:
            yield Statement(next(ids), "topics", one_line(claim.text), claim, heading)
    yield Statement(next(ids), "title", one_line(summary.title))
