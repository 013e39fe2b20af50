"""Makes sure that the room knows of the recording: where the chat may be closed, and when people come late."""

from datetime import datetime, timedelta

from django.utils import timezone

from meetings.chat import sending
from meetings.core import lifecycle
from meetings.models import Bot, Meeting, Stage, State
from meetings.providers.base import ProviderDown, ProviderRefused, posts_notice_on_joining
from willow.outbox.transactions import atomic

PATIENCE = timedelta(seconds=45)
RETRY = timedelta(seconds=3)
# People come in groups, so one notice waits for the rest, and the next keeps its distance.
GATHERING = timedelta(seconds=15)
APART = timedelta(minutes=3)
UNTOLD = (
    "The agent could not post its recording notice in the call's chat, so it left and kept nothing that the room "
    "was not told of. The chat may be closed to guests; ask the host for an ordinary meeting with open chat."
)


def tell_room(bot: Bot) -> datetime | None:
    """Returns when to look again."""
    meeting, now = bot.meeting, timezone.now()
    if bot.stage != Stage.RECORDING or meeting.state != State.LIVE or not bot.recording_since:
        return None
    if not bot.told_room_at:
        return _first_notice(bot, now)
    if not bot.untold_since or meeting.paused_until or bot.leave_at:
        return None
    was_repeated = bot.told_room_at > bot.recording_since + PATIENCE
    if now < (due := max(bot.untold_since + GATHERING, bot.told_room_at + APART * was_repeated)):
        return due
    try:
        sending.say_once(bot, f"notice:{now}", sending.notice_for_latecomers(bot))
    except ProviderDown, ProviderRefused:
        return now + GATHERING
    bot.set(told_room_at=max(now, bot.recording_since + PATIENCE + RETRY), untold_since=None)
    return None


def _first_notice(bot: Bot, now: datetime) -> datetime:
    """Only a notice that Willow posts itself can be seen to fail."""
    if posts_notice_on_joining(bot.meeting):
        bot.set(told_room_at=now)
        return now
    try:
        if sending.say_once(bot, f"notice:{now}", bot.notice):
            bot.set(told_room_at=now, untold_since=None)
            return now
        pause = GATHERING  # it may have gone out, but better twice than not at all
    except ProviderDown, ProviderRefused:
        pause = RETRY
    if not bot.untold_since:
        bot.set(untold_since=now)
    if now < (deadline := (bot.untold_since or now) + PATIENCE):
        return min(now + pause, deadline)
    with atomic():
        if (meeting := lifecycle.lock(bot.meeting_id)).state == State.LIVE and not forget_untold(meeting):
            lifecycle.stop(meeting, UNTOLD)
    return now


def forget_untold(meeting: Meeting) -> bool:
    """Drops what was heard by each bot that never told the room. True if that was all, and the meeting is erased."""
    recorded = [bot for bot in lifecycle.bots_of(meeting) if bot.recording_since]
    if posts_notice_on_joining(meeting) or not (untold := [bot for bot in recorded if not bot.told_room_at]):
        return False
    if untold == recorded:
        lifecycle.erase(meeting, UNTOLD)
        lifecycle.tell(lifecycle.standing_requests(meeting), UNTOLD, kind="failure")
        return True
    for bot in untold:
        until = bot.stage_at if bot.stage == Stage.ENDED else timezone.now()
        bot.disregard(bot.recording_since or until, until)
    return False
