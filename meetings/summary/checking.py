"""Holds a summary to what code can know, and then to the verdicts of its review."""

import re
from collections.abc import Iterable
from typing import Any

from meetings.summary.claims import ClaimedAction, ClaimedProgress, Statement, Summary, Verdict, statements
from meetings.summary.excerpts import ASKED_CHARS, bare_overview
from meetings.summary.headings import wording
from meetings.summary.notes import ActionItem, Notes, Placed, Point, Progress
from meetings.summary.owners import claimed_owner, owner_of
from meetings.text import deadlines
from meetings.text.chat import shorten
from meetings.text.languages import in_another_language
from meetings.text.words import bare, is_finished
from meetings.transcript.quotes import Passage, Quotes
from meetings.transcript.record import Record
from willow.text import one_line

# How many lines on either side of a quote may hold its deadline, as a question does for its answer.
NEARBY = 4
TITLE_CHARS = 120
# Fewer rejections than this say little about the reviewer, unless they are all that there was.
MANY = 3

NOT_SAID = "Its quote is not in the transcript."
DICTATED = "It was dictated to the note-taker."
NO_SUCH_OWNER = "Its owner was neither there nor named."
NO_SUCH_DEADLINE = "Its deadline was not said there."
NOT_BORNE_OUT = "The review found that the meeting does not bear it out."
DOUBTED = "A second reading rejected most of these notes, so either they or that reading are unreliable."


class Check:
    def __init__(self, summary: Summary, record: Record) -> None:
        self.summary, self.record, self._quotes = summary, record, Quotes(record.lines)
        self.language = code[0] if (code := re.match(r"[a-z]{2,3}\b", summary.language.lower())) else "en"
        # The title and the headings, which are reviewed too but are no points.
        self.labels = [each for each in statements(summary) if each.section in ("title", "heading") and each.text]
        checked = (self._check(each) for each in statements(summary) if each.section not in ("title", "heading"))
        self.points = list(_distinct(filter(None, checked)))

    @property
    def is_invented(self) -> bool:
        """Whether it quotes the meeting, and not one of its quotes was said."""
        quoting = [each for each in self.points if each.point.evidence or each.left_out == NOT_SAID]
        return bool(quoting) and all(each.left_out for each in quoting)

    def claims(self) -> list[dict[str, Any]]:
        """What is left for a review to judge."""
        labels = [{"id": each.id, "section": each.section, "text": each.text} for each in self.labels]
        return [*(_as_claim(each) for each in self.points if not each.left_out), *labels]

    def notes(self, verdicts: Iterable[Verdict] = ()) -> tuple[Notes, list[Placed]]:
        """The notes, and what was left out of them."""
        verdicts, asked = list(verdicts), {claim["id"] for claim in self.claims()}
        rejected = {each.id: one_line(each.why or "")[:300] or NOT_BORNE_OUT for each in verdicts if not each.holds}
        passed = {each.point.id for each in self.points if not each.left_out}
        failed = len(passed & rejected.keys())
        notes = Notes(overview="", language=self.language)
        is_most = failed > len(passed) / 2 and failed >= min(MANY, len(passed))
        if is_most or (failed and len(passed) - failed < len(self.points) / 4):
            notes.caveats, rejected = [DOUBTED], {}
        elif verdicts and asked <= {each.id for each in verdicts}:
            notes.basis = "reviewed"
        else:
            notes.caveats = [wording(self.language).unreviewed]

        headings = {each.text for each in self.labels if each.section == "heading" and each.id not in rejected}
        left_out = []
        for each in self.points:
            why = each.left_out or rejected.get(each.point.id, "")
            placed = each.model_copy(update={"left_out": why, "topic": each.topic * (each.topic in headings)})
            left_out.append(placed) if why else notes.add(placed)
        notes.overview = notes.overview or bare_overview(self.record.said)
        titles = (each.text for each in self.labels if each.section == "title" and each.id not in rejected)
        notes.title = shorten(next(titles, ""), TITLE_CHARS)
        return notes, left_out

    def _check(self, statement: Statement) -> Placed | None:
        point, claim, why = Point(id=statement.id, text=statement.text), statement.claim, ""
        if isinstance(claim, ClaimedProgress):
            if not self.record.brief:
                return None
            point = Progress(**dict(point), asked=shorten(one_line(claim.asked), ASKED_CHARS))
            if not claim.quote.strip():
                point.text, claim = "", None
        elif not statement.text:
            return None
        elif isinstance(claim, ClaimedAction):
            point = ActionItem(**dict(point))

        if claim and (passage := self._quotes.find(claim.quote)):
            point.evidence = passage.evidence
            if isinstance(point, ActionItem) and isinstance(claim, ClaimedAction):
                why = self._assign(point, claim, passage)
        elif claim:
            dictated = Quotes(self.record.dictated).find(claim.quote)
            why = DICTATED if dictated else NOT_SAID
        return Placed(section=statement.section, topic=statement.topic, point=point, left_out=why)

    def _assign(self, item: ActionItem, claim: ClaimedAction, passage: Passage) -> str:
        """An owner or a deadline that fails is dropped. If the sentence itself has it, returns why that fails too."""
        name, due = claimed_owner(claim.owner), one_line(claim.due or "")
        if name:
            item.owner = owner_of(name, self.record)
        if bare(due):
            near = self.record.lines[max(passage.first - NEARBY, 0) : passage.last + NEARBY + 1]
            quote, after = passage.evidence.quote, self.record.lines[passage.last + 1 : passage.last + 2]
            goes_on = [
                line.text for line in after if line.speaker == passage.evidence.speaker and not is_finished(quote)
            ]
            said = [" ".join([quote, *goes_on]), " ".join(line.text for line in near)]
            item.due, item.due_on = deadlines.as_said(due, said, self.record.day)
            if not item.due and self.summary.language and (self.language == "en") == in_another_language(said[1]):
                item.due = due  # it may be a translation, which only the review can judge
        for failed, why in (not item.owner and name, NO_SUCH_OWNER), (not item.due and due, NO_SUCH_DEADLINE):
            if failed and bare(failed) and f"{bare(failed)} " in f"{bare(item.text)} ":
                return why
        return ""


def _distinct(points: Iterable[Placed]) -> Iterable[Placed]:
    """The parts of a long meeting overlap, so their results may too."""
    seen: dict[object, Placed] = {}
    for each in points:
        said = each.point.model_dump_json(exclude={"id"})
        seen.setdefault((each.section, said), each)
    return seen.values()


def _as_claim(placed: Placed) -> dict[str, Any]:
    point = placed.point
    claim: dict[str, Any] = {"id": point.id, "section": placed.section, "text": point.text}
    if isinstance(point, Progress) and not point.text:
        claim["text"] = f"The meeting did not discuss this: {point.asked}"
    if point.evidence:
        claim["quote"] = point.evidence.quote
    if isinstance(point, ActionItem):
        claim |= point.model_dump(mode="json", include={"owner", "due", "due_on"}, exclude_none=True)
    return claim
