"""The two turns that make a meeting's notes: the summary, and then its review."""

from dataclasses import dataclass
from datetime import timedelta

from agents.access import may_hear_from
from agents.briefing import Briefing, Reply
from agents.kinds import TurnKind
from agents.models import Turn
from agents.sessions import session_for
from agents.turns import MAX_ATTEMPTS, start_turn
from meetings.core import lifecycle
from meetings.core.context import meeting_of
from meetings.core.eligibility import TRIGGER, settings_of, why_ineligible
from meetings.core.templates import template_for
from meetings.models import Meeting
from meetings.summary import prompts, stored, writing
from meetings.summary.checking import Check
from meetings.summary.claims import Review, Summary
from meetings.summary.context import ReviewContext, SummaryContext
from meetings.summary.excerpts import quoted_notes
from meetings.summary.notes import Notes
from meetings.summary.writing import Written
from meetings.transcript.lines import are_current


@dataclass(frozen=True, kw_only=True)
class _Prepared(Reply):
    given: Reply
    context: SummaryContext
    # The notes, or else the check of a summary that is still to be reviewed.
    result: Written | Check


@dataclass(frozen=True, kw_only=True)
class _Unwritten(Reply):
    why: str


class _NotesTurn(TurnKind):
    queue = "summaries"
    spoken = False
    must_answer = True
    last_word = True

    def why_refused(self, turn: Turn) -> str | None:
        return super().why_refused(turn) or why_ineligible(turn.session.agent)

    def briefing(self, turn: Turn, context: SummaryContext, task: str) -> Briefing:
        setting = self.instructions(turn, prompts.SETTING.format(bringer=turn.member.display_name))
        outputs = (Summary, Review)
        return Briefing(turn, setting, task, has_history=False, context=context, output=self.output, outputs=outputs)

    def without_model(self, briefing: Briefing, why: str) -> Reply:
        return _Unwritten(why=why)

    def result(self, turn: Turn, reply: Reply, context: SummaryContext) -> Written | Check:
        raise NotImplementedError

    def prepare(self, turn: Turn, reply: Reply) -> _Prepared:
        context = SummaryContext(lifecycle.read(turn.subject))
        return _Prepared(given=reply, context=context, result=self.result(turn, reply, context))

    def lock(self, turn: Turn) -> None:
        lifecycle.lock_subject(turn.subject)

    def finish(self, turn: Turn, reply: Reply) -> None:
        meeting = lifecycle.lock(turn.subject)
        if meeting.erased:
            return
        assert isinstance(reply, _Prepared)
        if not are_current(reply.context.lines, meeting):  # lines that the room did not want may have been dropped
            reply = self.prepare(turn, reply.given)
        if isinstance(reply.result, Check):
            _start_review(meeting, reply.result)
        else:
            writing.publish(meeting, reply.result, reply.context.record)

    def fail(self, turn: Turn, why: str) -> None:
        # Further past its attempts than this, even quoting has crashed.
        if may_hear_from(turn.member, agent := turn.session.agent) and turn.attempts <= MAX_ATTEMPTS + 2:
            # The bringer keeps their right to the notes even when the agent may no longer be given the meeting.
            unasked = _Unwritten(why="the agent was deleted" if agent.deleted else "the agent could not be asked")
            self.finish(turn, self.prepare(turn, unasked))
        else:
            writing.give_up(lifecycle.lock(turn.subject), why)


class SummaryTurn(_NotesTurn):
    """Starts from the brief and the meeting alone, and can do nothing but read that meeting."""

    name = writing.SUMMARY
    retry_for = timedelta(minutes=4)
    output = Summary

    def brief(self, turn: Turn) -> Briefing:
        context = SummaryContext(meeting := meeting_of(turn))
        task = prompts.writing_task(
            template_for(meeting),
            language=_language_asked(meeting),
            bringer=turn.member.display_name,
            wishes="\n".join(filter(None, [context.brief, meeting.instructions, turn.data.get("instructions")])),
            kept=[each.point.text for each in stored.settled_by_hand(meeting)] if meeting.summary else [],
        )
        return self.briefing(turn, context, task)

    def result(self, turn: Turn, reply: Reply, context: SummaryContext) -> Written | Check:
        if isinstance(summary := reply.output, Summary):
            summary.language = summary.language or _language_asked(context.meeting)
            if not (check := Check(summary, context.record)).is_invented:
                return check
            written = _excerpts(context, "what the agent wrote was not borne out by it")
            for each in (invented := [each for each in check.points if each.left_out]):
                each.point.id += len(written.notes.points())
            written.left_out = invented
            return written
        if reply.text:
            return Written(Notes(overview=reply.text), is_plain=True)
        return _excerpts(context, reply.why if isinstance(reply, _Unwritten) else "the agent wrote no summary")


class ReviewTurn(_NotesTurn):
    """Starts afresh and has no tools. Whatever becomes of it, the notes go out."""

    name = writing.REVIEW
    time_limit = timedelta(minutes=5)
    retry_for = timedelta(seconds=20)
    output = Review

    def brief(self, turn: Turn) -> Briefing:
        return self.briefing(turn, ReviewContext(meeting_of(turn), turn.data["claims"]), prompts.REVIEW)

    def result(self, turn: Turn, reply: Reply, context: SummaryContext) -> Written:
        summary = Summary.model_validate(turn.data["summary"])
        verdicts = reply.output.verdicts if isinstance(reply.output, Review) else []
        return Written(*Check(summary, context.record).notes(verdicts), summary.asked_in_chat)


def _start_review(meeting: Meeting, check: Check) -> None:
    session = session_for(meeting.agent, meeting.bringer, TRIGGER, f"review:{meeting.pk}", {})
    data = {"summary": check.summary.model_dump(), "claims": check.claims()}
    start_turn(session, writing.REVIEW, meeting.bringer, "Review these claims.", subject=str(meeting.pk), data=data)


def _language_asked(meeting: Meeting) -> str:
    return meeting.notes_language or settings_of(meeting.agent).notes_language


def _excerpts(context: SummaryContext, why: str) -> Written:
    notes = quoted_notes(context.record)
    notes.caveats.append(f"These notes quote the transcript, because {why}. They are excerpts, and may miss things.")
    return Written(notes, failure=why)
