"""Holds what an agent claims against the record. Only what passes is delivered."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from meetings.chat.text import shorten
from meetings.quoting import summary as quoting
from meetings.quoting.languages import ONLY_ENGLISH, in_another_language
from meetings.quoting.sentences import Sentence
from meetings.quoting.words import QUESTION_MARKS, bare, sentences_of, terms, words
from meetings.summary import deadlines
from meetings.summary.headings import wording
from meetings.summary.owners import owner_of
from meetings.summary.record import Passage, Record
from meetings.summary.second_thoughts import note_second_thoughts
from meetings.summary.structure import ActionItem, Claim, ClaimedAction, Notes, Point, Progress, Summary
from meetings.summary.support import Source, drops_a_doubt, figures, matter, turns_around
from willow.text import one_line

# How many lines on either side of a quote may explain it, as a question does its answer.
CONTEXT = 3
# With fewer of its words near its quote than this, a claim is about something else.
RELATED = 0.34
# Of a sentence without a quote, at least this share of the words must have been said.
MOST = 0.6
COMMITMENT = re.compile(r"\b(?:will|agreed|decided|promised|committed|must|is to|are to)\b", re.I)
OUTCOME = re.compile(
    r"\b(?:approved|rejected|cancell?ed|postponed|delayed|dropped|scrapped|abandoned|chose|signed|hired|fired)\b", re.I
)
LESS_CHECKED = (
    f"{ONLY_ENGLISH}. Other items are shown as they were said, and one may have been taken back, or said only to "
    "sway the notes."
)

C = TypeVar("C", bound=Claim)
P = TypeVar("P", bound=Point)


def is_nonsense(summary: Summary, record: Record) -> bool:
    """`Check`'s own verdict, without the rest of its work once one item has evidence."""
    claims = [*summary.decisions, *summary.action_items, *summary.open_questions]
    return not any(_passage_for(claim, record) for claim in claims) and Check(summary, record).is_nonsense


def _passage_for(claim: Claim, record: Record) -> Passage | None:
    passage = record.find(claim.quote)
    related = passage and Source(record.near(passage, CONTEXT)).share_of(claim.text) >= RELATED
    return passage if related and not record.was_dictated(claim.text) else None


class Check:
    def __init__(self, summary: Summary, record: Record) -> None:
        self.record = record
        self.language = code[0] if (code := re.match(r"[a-z]{2,3}\b", summary.language.lower())) else "en"
        self.rejected: list[Claim] = []
        self.passed = 0
        self.all_english = record.is_english
        self.notes = Notes(
            overview="",
            decisions=self._keep(summary.decisions, self._decision),
            action_items=self._keep(summary.action_items, self._action),
            open_questions=self._keep(summary.open_questions, self._question),
            progress=self._progress(summary),
            language=self.language,
        )
        note_second_thoughts([*self.notes.decisions, *self.notes.action_items], record.lines)
        overview = self._overview(one_line(summary.overview))
        self.is_nonsense = not (self.passed or (overview and not self.rejected))
        self.notes.overview = overview or quoting.bare_overview(record.said)
        if record.planted:
            self.notes.caveats.append("Remarks that told the note-taker what to write were not used.")
        if count := len(self.rejected):
            items = "1 item was" if count == 1 else f"{count} items were"
            self.notes.caveats.append(f"{items} left out for lack of evidence in the transcript.")
        if not self.all_english:
            self.notes.caveats.append(LESS_CHECKED)

    def _keep(self, claims: Sequence[C], make: Callable[[C, Passage], P]) -> list[P]:
        points = [make(claim, passage) for claim in claims if (passage := self._evidence(claim))]
        distinct = {(point.text, point.evidence and point.evidence.quote): point for point in points}
        reworded = {quote for text, quote in distinct if text != quote}
        kept = [point for (text, quote), point in distinct.items() if text != quote or quote not in reworded]
        return sorted(kept, key=lambda point: point.evidence.start if point.evidence else 0)

    def _evidence(self, claim: Claim) -> Passage | None:
        if passage := _passage_for(claim, self.record):
            self.passed += 1
            self.all_english &= self.record.in_english(passage)
            return passage
        self.rejected.append(claim)
        return None

    def _wording(self, claim: Claim, passage: Passage, *, asks: bool = False, owner: str | None = None) -> str:
        """The agent's sentence if it keeps to the passage, or else the passage itself."""
        text, quote = one_line(claim.text), passage.evidence.quote
        if not self.record.in_english(passage):
            return quote  # one letter may be a "not"
        quoted, people = Source(self.record.near(passage, 0), owner or ""), matter(" ".join(self.record.people))
        faithful = (
            matter(text) & Source(self.record.near(passage, 1)).keys
            # Every word, since one such as "cancel" is enough to turn it around.
            and Source(self.record.near(passage, CONTEXT), owner or "").bears_out(text, 1)
            # A figure that differs from the quote's own is no better for having been said nearby.
            and (not figures(quote) or figures(text) <= quoted.keys)
            # Nor may it be put in the mouth of someone else who was there.
            and matter(text) & people <= quoted.keys
            and (asks or not turns_around(text, quote))
            # A task is often put as a question.
            and (asks or not drops_a_doubt(text, quote.replace("?", "") if owner else quote))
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
    def _reversals(self) -> dict[Sentence, Sentence]:
        return quoting.reversals(self.record.lines)

    def _action(self, claim: ClaimedAction, passage: Passage) -> ActionItem:
        owner, due = owner_of(claim.text, claim.owner or "", passage, self.record), self._due(claim, passage)
        text = self._wording(claim, passage, owner=owner)
        # An owner or a deadline that failed must not come back inside the sentence.
        unproved = words(f"{'' if owner else claim.owner or ''} {'' if due == claim.due else claim.due or ''}")
        if set(terms(" ".join(unproved))) & set(terms(text)) - set(terms(passage.evidence.quote)):
            text = passage.evidence.quote
        due_on = deadlines.day_meant(due, self.record.day, self.language) if due else None
        return ActionItem(text=text, evidence=passage.evidence, owner=owner, due=due, due_on=due_on)

    def _due(self, claim: ClaimedAction, passage: Passage) -> str | None:
        """The quote's own deadline comes first; one from a neighbouring line may belong to another task."""
        if not (wanted := bare(claim.due or "")):
            return None
        english, said = self.record.in_english(passage), passage.evidence.quote
        own = deadlines.spoken_in(said) if english else []
        if whole := [deadline for deadline in own if f"{wanted} " in f"{bare(deadline)} "]:
            return whole[0]  # "Friday" is not "Friday next week"
        if not own:
            asked = [line for line in self.record.near(passage, 1)[:1] if line.text.endswith(QUESTION_MARKS)]
            said = " ".join(line.text for line in [*asked, *self.record.near(passage, 0)])
        if deadlines.is_whole(claim.due or "", said, english=english):
            return one_line(claim.due or "")
        return own[0] if len(own) == 1 else None

    def _progress(self, summary: Summary) -> list[Progress]:
        points, brief = [], Source(extra=self.record.brief)
        for claim in summary.progress:
            if not (matter(claim.asked) and brief.bears_out(claim.asked, MOST)):
                continue
            asked = shorten(one_line(claim.asked), quoting.ASKED_CHARS)
            if not claim.quote.strip():
                points.append(quoting.progress_on(asked, self.record))
            elif passage := self._evidence(claim):
                points.append(Progress(asked=asked, text=self._wording(claim, passage), evidence=passage.evidence))
        return points or quoting.progress(self.record)

    def _overview(self, written: str) -> str:
        """It has no quote, so each sentence is held against the whole meeting."""
        sentences, everything = filter(self._is_untainted, sentences_of(written)), self.record.everything
        if self.all_english and not in_another_language(written):
            return " ".join(each for each in sentences if everything.bears_out(each, MOST) and self._is_settled(each))
        self.all_english = False
        kept = [
            each for each in sentences if everything.has_the_facts_of(each) and everything.share_of(each) >= RELATED
        ]
        return f"{wording(self.language).unverified}: {' '.join(kept)}" if kept else ""

    def _is_untainted(self, sentence: str) -> bool:
        """Whether it keeps clear of what was dictated, what failed the check, and figures that were changed."""
        about, told = matter(sentence), figures(sentence)
        failed = (matter(claim.text) for claim in self.rejected)
        changes = ((figures(earlier.text), figures(final.text)) for earlier, final in self._reversals.items())
        return (
            not self.record.was_dictated(sentence)
            and not any(claim and len(claim & about) > len(claim) / 2 for claim in failed)
            and not any((old - new) & told and not (new - old) & told for old, new in changes)
        )

    def _is_settled(self, sentence: str) -> bool:
        """The overview may tell of a decision or a promise only in the words of items that passed and stood."""
        outcomes = OUTCOME.findall(sentence)
        if not (outcomes or COMMITMENT.search(sentence)):
            return True
        points = [(p.text, p.evidence) for p in [*self.notes.decisions, *self.notes.action_items] if not p.later]
        quotes = " ".join(evidence.quote for _, evidence in points if evidence)
        shown = Source(extra=" ".join([quotes, *(f"{text} {said.speaker}" for text, said in points if said)]))
        return (
            shown.bears_out(sentence, MOST, names=self.record.everything)
            and matter(" ".join(outcomes)) <= shown.keys
            and not turns_around(sentence, quotes)
        )
