"""Holds what an agent claims against the record. Only what passes is delivered."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from meetings.chat.text import shorten
from meetings.quoting import summary as quoting
from meetings.quoting.words import sentences_of, terms, words
from meetings.summary import deadlines
from meetings.summary.record import Passage, Record
from meetings.summary.structure import ActionItem, Claim, ClaimedAction, Notes, Point, Progress, Summary
from meetings.summary.support import Source, figures, matter, turns_around
from willow.text import one_line

# How many lines on either side of a quote may explain it, as a question does its answer.
CONTEXT = 3
# With fewer of its words near its quote than this, a claim is about something else.
RELATED = 0.34
NOBODY = re.compile(r"(?:some|every|any|no) ?(?:one|body)|unassigned|none", re.I)
FIRST_PERSON = re.compile(r"\bI(?:['’]ll| will| can|['’]m going to)\b|\blet me\b", re.I)

C = TypeVar("C", bound=Claim)
P = TypeVar("P", bound=Point)


class Check:
    def __init__(self, summary: Summary, record: Record) -> None:
        self.record = record
        self.language = code[0] if (code := re.match(r"[a-z]{2,3}\b", summary.language.lower())) else "en"
        self.rejected: list[Claim] = []
        self.passed = 0
        self.notes = Notes(
            overview="",
            decisions=self._keep(summary.decisions, self._decision),
            action_items=self._keep(summary.action_items, self._action),
            open_questions=self._keep(summary.open_questions, self._question),
            progress=self._progress(summary),
            language=self.language,
        )
        overview = " ".join(filter(self._holds, sentences_of(one_line(summary.overview))))
        self.is_nonsense = not (self.passed or (overview and not self.rejected))
        self.notes.overview = overview or quoting.bare_overview(record.said)
        if record.planted:
            self.notes.caveats.append("Remarks that told the note-taker what to write were not used.")
        if count := len(self.rejected):
            items = "1 item was" if count == 1 else f"{count} items were"
            self.notes.caveats.append(f"{items} left out for lack of evidence in the transcript.")

    def _keep(self, claims: Sequence[C], make: Callable[[C, Passage], P]) -> list[P]:
        points = [make(claim, passage) for claim in claims if (passage := self._evidence(claim))]
        distinct = {(point.text, point.evidence and point.evidence.quote): point for point in points}
        reworded = {quote for text, quote in distinct if text != quote}
        kept = [point for (text, quote), point in distinct.items() if text != quote or quote not in reworded]
        return sorted(kept, key=lambda point: point.evidence.start if point.evidence else 0)

    def _evidence(self, claim: Claim) -> Passage | None:
        passage = self.record.find(claim.quote)
        related = passage and self._context(passage).share_of(claim.text) >= RELATED
        if related and not self.record.was_dictated(claim.text):
            self.passed += 1
            return passage
        self.rejected.append(claim)
        return None

    def _context(self, passage: Passage) -> Source:
        return Source(self.record.near(passage, CONTEXT))

    def _wording(self, claim: Claim, passage: Passage, *, asks: bool = False, owner: str | None = None) -> str:
        """The agent's sentence if it keeps to the passage, or else the passage itself."""
        text, quote = one_line(claim.text), passage.evidence.quote
        quoted, people = Source(self.record.near(passage, 0), owner or ""), matter(" ".join(self.record.people))
        faithful = (
            matter(text) & Source(self.record.near(passage, 1)).keys
            and self._context(passage).bears_out(text, names=self.record.everything)
            # A figure that differs from the quote's own is no better for having been said nearby.
            and (not figures(quote) or figures(text) <= quoted.keys)
            # Nor may it be put in the mouth of someone else who was there.
            and matter(text) & people <= quoted.keys
            and (asks or not turns_around(text, quote))
        )
        return text if faithful and words(text) != words(quote) else quote

    def _question(self, claim: Claim, passage: Passage) -> Point:
        return Point(text=self._wording(claim, passage, asks=True), evidence=passage.evidence)

    def _decision(self, claim: Claim, passage: Passage) -> Point:
        for earlier, final in self._reversals.items():
            if earlier.line in self.record.near(passage, 0) and earlier.text in passage.evidence.quote:
                return final.point()
        return Point(text=self._wording(claim, passage), evidence=passage.evidence)

    @cached_property
    def _reversals(self) -> dict[quoting.Sentence, quoting.Sentence]:
        return quoting.reversals(self.record.lines)

    def _action(self, claim: ClaimedAction, passage: Passage) -> ActionItem:
        owner, due = self._owner(claim, passage), self._due(claim, passage)
        text = self._wording(claim, passage, owner=owner)
        # An owner or a deadline that failed must not come back inside the sentence.
        unproved = words(f"{'' if owner else claim.owner or ''} {'' if due == claim.due else claim.due or ''}")
        if set(terms(" ".join(unproved))) & set(terms(text)) - set(terms(passage.evidence.quote)):
            text = passage.evidence.quote
        due_on = deadlines.day_meant(due, self.record.day, self.language) if due else None
        return ActionItem(text=text, evidence=passage.evidence, owner=owner, due=due, due_on=due_on)

    def _owner(self, claim: ClaimedAction, passage: Passage) -> str | None:
        """Someone who speaks or is named where the task comes up. Having been in the call is not enough."""
        if not (name := set(words(claim.owner or ""))):
            return None
        evidence = passage.evidence
        if FIRST_PERSON.search(evidence.quote):
            speakers, said = {line.speaker for line in self.record.near(passage, 0)}, evidence.quote
        else:
            lines = self.record.near(passage, 1)
            speakers, said = {line.speaker for line in lines}, " ".join(line.text for line in lines)
        known = [person for person in self.record.people if name <= set(words(person))]
        if spoke := [person for person in known if person in speakers]:
            return spoke[0] if len(spoke) == 1 else None
        if len(known) == 1:
            return known[0] if set(terms(known[0])) & set(terms(said)) else None
        # Someone absent counts only where the transcript writes them as a name.
        owner = one_line(claim.owner or "")
        is_name = terms(owner) and not owner.islower() and not NOBODY.fullmatch(owner)
        return owner if is_name and re.search(rf"\b{re.escape(owner)}\b", said) else None

    def _due(self, claim: ClaimedAction, passage: Passage) -> str | None:
        """The quote's own deadline comes first; one from a neighbouring line may belong to another task."""
        own = [found[0] for found in deadlines.SPOKEN.finditer(passage.evidence.quote)]
        wanted = f" {' '.join(words(claim.due or ''))} "
        if not wanted.strip():
            return None
        for deadline in own:
            if wanted in f" {' '.join(words(deadline))} ":
                return deadline  # whole, since "Friday" is not "Friday next week"
        asked = [line for line in self.record.near(passage, 1)[:1] if line.text.endswith("?") and not own]
        said = " ".join(line.text for line in [*asked, *self.record.near(passage, 0)]) if not own else ""
        if wanted in f" {' '.join(words(f'{passage.evidence.quote} {said}'))} ":
            return one_line(claim.due or "")
        return own[0] if len(own) == 1 else None

    def _progress(self, summary: Summary) -> list[Progress]:
        points, brief = [], Source(extra=self.record.brief)
        for claim in summary.progress:
            if not (matter(claim.asked) and brief.bears_out(claim.asked)):
                continue
            asked = shorten(one_line(claim.asked), quoting.ASKED_CHARS)
            if not claim.quote.strip():
                points.append(Progress(asked=asked, text=""))
            elif passage := self._evidence(claim):
                points.append(Progress(asked=asked, text=self._wording(claim, passage), evidence=passage.evidence))
        return points or quoting.progress(self.record)

    def _holds(self, sentence: str) -> bool:
        """Whether a sentence of the overview may stay. It has no quote, so it is held against the whole meeting."""
        about = matter(sentence)
        failed = (matter(claim.text) for claim in self.rejected)
        changes = ((figures(earlier.text), figures(final.text)) for earlier, final in self._reversals.items())
        told = figures(sentence)
        return (
            self.record.everything.bears_out(sentence)
            and not self.record.was_dictated(sentence)
            and not any(claim and len(claim & about) > len(claim) / 2 for claim in failed)
            and not any((old - new) & told and not (new - old) & told for old, new in changes)
            and (not quoting.COMMITMENT.search(sentence) or self._was_committed_to(sentence))
        )

    def _was_committed_to(self, sentence: str) -> bool:
        """The overview may tell of a decision or a promise only in the words of items that passed."""
        points = [*self.notes.decisions, *self.notes.action_items]
        shown = " ".join(f"{p.text} {p.evidence.speaker} {p.evidence.quote}" for p in points if p.evidence)
        return Source(extra=shown).bears_out(sentence, names=self.record.everything)
