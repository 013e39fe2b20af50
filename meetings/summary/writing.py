"""Has a meeting's notes written, and puts the result in place. Callers hold the meeting's lock."""

from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.dispatch import Signal

from agents.messages import notify
from agents.models import Turn
from agents.turns import start_turn
from meetings.core import delivery, lifecycle, status
from meetings.models import Meeting, State
from meetings.summary import stored
from meetings.summary.chat import exchanges
from meetings.summary.checking import DOUBTED
from meetings.summary.gaps import gaps_in
from meetings.summary.notes import Notes, Placed
from meetings.transcript.record import Record

# Sent with `meeting`, `notes` and `record` just before the notes are stored, so that a feature can add to them.
notes_written = Signal()

SUMMARY, REVIEW = "meeting_summary", "meeting_review"


@dataclass
class Written:
    notes: Notes
    left_out: list[Placed] = field(default_factory=list)
    asked_in_chat: list[str] = field(default_factory=list)
    # A harness's plain text goes out as it is.
    is_plain: bool = False
    # Why the agent wrote none, if these are excerpts.
    failure: str = ""


def under_way(*meetings: Meeting) -> QuerySet[Turn]:
    subjects = [str(meeting.pk) for meeting in meetings]
    return Turn.objects.filter(subject__in=subjects, kind__in=(SUMMARY, REVIEW), state__in=Turn.OPEN)


def start_summary(meeting: Meeting, instructions: str = "") -> None:
    session, data = lifecycle.bringers_requests(meeting)[0].session, {"instructions": instructions}
    start_turn(session, SUMMARY, meeting.bringer, "Summarize this meeting.", subject=str(meeting.pk), data=data)


def give_up(meeting: Meeting, why: str) -> None:
    if meeting.state == State.ENDED:
        lifecycle.fail(meeting, f"There is no summary. {why}")
    else:
        _tell_bringer(meeting, f"The notes were not written again, and are unchanged. {why}")


def publish(meeting: Meeting, written: Written, record: Record) -> None:
    """The first notes are sent. Later ones only take their place."""
    is_first, is_doubted = meeting.state != State.DONE, DOUBTED in written.notes.caveats
    if not is_first and (why := _why_worse(written, meeting)):
        give_up(meeting, f"That is because {why}.")
        return
    if meeting.state == State.FAILED:
        meeting.reason = ""
    gaps, was_held = gaps_in(meeting, lifecycle.bots_of(meeting)), meeting.notes_held
    meeting.notes_held = is_doubted or was_held
    _store(meeting, written, record, gaps)
    if not is_first:
        if is_doubted and not was_held:
            _tell_bringer(meeting, f"{DOUBTED} Only you can read them until you send them.")
        return
    lifecycle.move(meeting, State.DONE, meeting.reason)
    if meeting.notes_held:
        delivery.send_to_bringer_alone(meeting)
    else:
        delivery.send_summary(meeting, requests := delivery.entitled(meeting))
        if gaps and not meeting.notes:
            lifecycle.tell(requests, " ".join(gaps))
    lifecycle.dismiss_bots(meeting)


def _why_worse(written: Written, meeting: Meeting) -> str:
    """Why these must not replace the notes that the meeting has, if they must not."""
    if stored.notes_of(meeting).basis == "excerpts":
        return ""
    if written.is_plain and meeting.notes:
        return "the agent answered in plain text, which cannot be checked"
    if DOUBTED in written.notes.caveats and not meeting.notes_held:
        return "the review rejected most of the new ones"
    return written.failure


def _store(meeting: Meeting, written: Written, record: Record, gaps: list[str]) -> None:
    notes, earlier = written.notes, stored.notes_of(meeting)
    left_out = stored.carry_into(notes, written.left_out, meeting) if meeting.summary else written.left_out
    if written.is_plain and not (notes.points() or notes.overview_edited or left_out):
        meeting.summary, meeting.notes, meeting.left_out = notes.overview, None, []
        meeting.save(update_fields=["summary", "notes", "left_out"])
        stored.notes_saved.send(None, meeting=meeting)
        return
    if meeting.title not in ("", earlier.title):
        notes.title = ""
    elif notes.title and not meeting.notes_held:
        meeting.title = notes.title
    elif meeting.title:
        notes.title = meeting.title
    notes.page_url, notes.caveats = meeting.page_url, [*gaps, *notes.caveats]
    notes.chat = exchanges(meeting, written.asked_in_chat)
    notes_written.send(None, meeting=meeting, notes=notes, record=record)
    stored.save(meeting, notes, left_out)


def _tell_bringer(meeting: Meeting, text: str) -> None:
    notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk), buttons=status.buttons(meeting))
