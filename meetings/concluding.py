"""One job for each meeting decides what follows a bot's end: a replacement, the summary, or the reason for none."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Message, Turn
from agents.turns import start_turn
from meetings import endings, lifecycle
from meetings.bots.events import MAX_BOTS
from meetings.models import Bot, Meeting, Stage, State
from meetings.providers.base import providers
from meetings.transcript.lines import has_lines
from willow import rows
from willow.outbox.jobs import job
from willow.outbox.leases import atomic

# How long the final transcript is waited for, by whether the live one can stand in for it.
SHORT_WAIT = timedelta(seconds=20)
LONG_WAIT = timedelta(minutes=15)
# How long a replacement waits for the chat that its forerunner could not pass on, which may ask it to stay out.
REPLACEMENT_WAIT = timedelta(seconds=60)


@rows.prepared
def _summary_turns(subject: str) -> QuerySet[Turn, int]:
    return Turn.objects.filter(subject=subject, kind="meeting_summary").values_list("pk", flat=True)


@job("meetings.tend_meeting", max_pause=30)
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
    if not last.dismissed:  # the call was over anyway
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
    if _summary_turns(str(meeting.pk)):
        return None
    heard = has_lines(meeting.pk)
    if any(not bot.collected and (bot.recording_since or bot.wanted) for bot in bots):
        doubtful = _live_feed_falls_short(meeting, bots) or (not heard and meeting.joined_at is not None)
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
    requests = lifecycle.bringers_requests(meeting)
    start_turn(
        requests[0].session,
        "meeting_summary",
        meeting.bringer,
        "Summarize this meeting.",
        subject=str(meeting.pk),
        data={"gaps": _gaps(meeting, bots)},
    )
    return None


def _said_it_is_late(meeting: Meeting) -> bool:
    return Message.objects.filter(subject=str(meeting.pk), text=endings.TRANSCRIPT_IS_LATE).exists()


def _why_nothing_heard(meeting: Meeting, bots: list[Bot]) -> str:
    last = next((bot for bot in reversed(bots) if bot.ending), bots[-1])
    if _said_it_is_late(meeting) and not any(bot.has_final_transcript for bot in bots):
        return endings.NO_TRANSCRIPT
    if not meeting.joined_at and last.ending == endings.Ending.FINISHED:
        return endings.NEVER_RECORDED
    return endings.explain(last.ending, last.ending_code)


def _live_feed_falls_short(meeting: Meeting, bots: list[Bot]) -> bool:
    provider = providers[meeting.provider]
    unsure = provider.loses_events or not provider.hears_at_once(meeting.language)
    return any(
        (unsure or bot.deaf or bot.unheard_until) and bot.recording_since and not bot.has_final_transcript
        for bot in bots
    )


def _gaps(meeting: Meeting, bots: list[Bot]) -> list[str]:
    """What the reader should know was missed."""
    recorded = [bot for bot in bots if bot.recording_since]
    ended = {bot.ending for bot in recorded}
    gaps = {
        "The final transcript was not available, so this may be partial.": _live_feed_falls_short(meeting, bots),
        "The bot was withdrawn during the call, so part of it was missed.": any(b.deaf and b.dismissed for b in bots),
        "The bot dropped out early, so this may be partial.": ended & {endings.Ending.CRASHED, endings.Ending.UNKNOWN},
        "The agent was removed from the call, so the rest was missed.": endings.Ending.REMOVED in ended,
        "The agent left at its time limit, so the rest was missed.": endings.Ending.TIME_LIMIT in ended,
        "Recording was paused for part of the call.": meeting.paused_seconds or any(bot.paused_at for bot in bots),
        f"The agent left before the call ended. {meeting.reason}": meeting.reason,
    }
    return [sentence for sentence, applies in gaps.items() if applies]
