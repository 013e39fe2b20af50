"""The summary as a structure, which each place lays out its own way."""

from pydantic import BaseModel, Field

from willow.text import Text


class Point(BaseModel):
    text: Text


class ActionItem(Point):
    owner: Text | None = Field(None, description="Who took it on, if anyone did")
    due: Text | None = Field(None, description="When it is due, if that was said")


class Summary(BaseModel):
    """A meeting's summary. It holds only what was said."""

    overview: Text = Field(min_length=1, description="Two or three sentences")
    decisions: list[Point] = Field([], description="Each as it finally stood")
    action_items: list[ActionItem] = []
    open_questions: list[Point] = []


class Notes(Summary):
    """What is stored and sent: the summary, and what its reader should know about it."""

    caveats: list[str] = []

    def sections(self) -> list[tuple[str, list[str]]]:
        """Headings and their lines, as plain text, without the empty ones."""
        actions = [
            f"{item.owner or 'Unassigned'}: {item.text}" + (f" (due {item.due})" if item.due else "")
            for item in self.action_items
        ]
        sections = [
            ("Decisions", [point.text for point in self.decisions]),
            ("Action items", actions),
            ("Open questions", [point.text for point in self.open_questions]),
        ]
        return [(heading, lines) for heading, lines in sections if lines]

    def as_text(self) -> str:
        lists = ["\n".join([heading, *(f"- {line}" for line in lines)]) for heading, lines in self.sections()]
        return "\n\n".join(filter(None, [self.overview, *lists, " ".join(self.caveats)]))
