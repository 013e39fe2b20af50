"""One job for each meeting decides what follows a bot's end: a replacement, the summary, or the reason for none."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.models import Message, Turn
from meetings.bots import notice
from meetings.bots.events import MAX_BOTS
from meetings.core import lifecycle
from meetings.models import Bot, Meeting, Orders, Stage, State
from meetings.models.meeting import meeting_job
from meetings.providers import endings
from meetings.summary.gaps import live_feed_falls_short
from meetings.summary.writing import start_summary
from meetings.transcript.lines import collected, has_lines
from willow.outbox.transactions import atomic

# How long the final transcript is waited for, by whether the live one can stand in for it.
SHORT_WAIT = timedelta(seconds=20)
LONG_WAIT = timedelta(minutes=15)
# How long a replacement waits for the chat that its forerunner could not pass on, which may ask it to stay out.
REPLACEMENT_WAIT = timedelta(seconds=60)


@meeting_job
def tend_meeting(meeting_id: str) -> datetime | None:
    with atomic():
        meeting = lifecycle.lock(meeting_id)
        bots = lifecycle.bots_of(meeting)
        if meeting.state == State.ENDED:
            return _conclude(meeting, bots)
        if meeting.state in Meeting.OPEN and not any(bot.wanted and bot.stage < Stage.ENDED for bot in bots):
            return _replace(meeting, [bot for bot in bots if bot.deaf])
    return None


def _replace(meeting: Meeting, deaf: list[Bot]) -> datetime | None:
    if not deaf or (last := deaf[-1]).stage < Stage.ENDED:
        return None  # its end wakes this again
    if not last.collected and timezone.now() < last.stage_at + REPLACEMENT_WAIT:
        return last.stage_at + REPLACEMENT_WAIT
    lost = f"Willow could no longer hear {meeting.agent.name}'s bot, so it took it out of the call"
    if last.orders != Orders.DISMISSED:  # the call was over anyway
        lifecycle.end(meeting)
    elif len(deaf) < MAX_BOTS:
        lifecycle.send_bot(meeting)
        lifecycle.tell(
            lifecycle.bringers_requests(meeting), f"{lost} and is sending another, which may need admitting."
        )
    else:
        lifecycle.give_up(meeting, f"{lost}; ask the operator to check that the provider can reach this server.")
    return None


def _conclude(meeting: Meeting, bots: list[Bot]) -> datetime | None:
    if Turn.objects.filter(subject=str(meeting.pk), kind="meeting_summary").exists():
        return None
    if notice.forget_untold(meeting):
        return None
    collected.send(None, meeting=meeting)
    heard = has_lines(meeting.pk)
    if any(not bot.collected and (bot.recording_since or bot.wanted) for bot in bots):
        doubtful = live_feed_falls_short(meeting, bots) or (not heard and meeting.joined_at is not None)
        deadline = (meeting.ended_at or timezone.now()) + (LONG_WAIT if doubtful else SHORT_WAIT)
        if timezone.now() < deadline:
            return deadline
    if not heard and any(bot.recording_since and not bot.collected for bot in bots):
        if not _said_it_is_late(meeting):
            lifecycle.tell(lifecycle.bringers_requests(meeting), endings.TRANSCRIPT_IS_LATE)
        return None  # woken when it comes, or when the provider's recording has expired
    if not heard:
        lifecycle.fail(meeting, _why_nothing_heard(meeting, bots))
        return None
    start_summary(meeting)
    return None


def _said_it_is_late(meeting: Meeting) -> bool:
    return Message.objects.filter(subject=str(meeting.pk), text=endings.TRANSCRIPT_IS_LATE).exists()


def _why_nothing_heard(meeting: Meeting, bots: list[Bot]) -> str:
    last = next((bot for bot in reversed(bots) if bot.ending), bots[-1])
    if error := next(filter(None, (bot.transcription_error for bot in bots)), None):
        return endings.NOT_TRANSCRIBED.format(code=error)
    if _said_it_is_late(meeting) and not any(bot.has_final_transcript for bot in bots):
        return endings.NO_TRANSCRIPT
    if not meeting.joined_at and last.ending == endings.Ending.FINISHED:
        return endings.NEVER_RECORDED
    return endings.explain(last.ending, last.ending_code)
