"""Makes sure that the room knows of the recording: where the chat may be closed, and when people come late."""

from datetime import datetime, timedelta

from django.utils import timezone

from meetings.chat import sending
from meetings.core import lifecycle
from meetings.models import Bot, Stage, State
from meetings.providers.base import ProviderDown, ProviderRefused, posts_notice_on_joining
from willow.outbox.transactions import atomic

PATIENCE = timedelta(seconds=45)
RETRY = timedelta(seconds=3)
# People come in groups, so one notice waits for the rest, and the next keeps its distance.
GATHERING = timedelta(seconds=15)
APART = timedelta(minutes=3)
UNTOLD = (
    "The agent could not post its recording notice in the call's chat, so it left and kept nothing. The chat may be "
    "closed to guests, as it is in a Teams channel meeting; ask the host for an ordinary meeting with open chat."
)


def tell_room(bot: Bot) -> datetime | None:
    """Returns when to look again."""
    meeting, now = bot.meeting, timezone.now()
    if bot.stage != Stage.RECORDING or meeting.state != State.LIVE or not bot.recording_since:
        return None
    if not bot.told_room_at:
        return _first_notice(bot, now)
    if not bot.latecomer_at or meeting.paused_until or bot.leave_at:
        return None
    was_repeated = bot.told_room_at > bot.recording_since + PATIENCE
    if now < (due := max(bot.latecomer_at + GATHERING, bot.told_room_at + APART * was_repeated)):
        return due
    bot.set(told_room_at=max(now, bot.recording_since + PATIENCE + RETRY), latecomer_at=None)
    sending.say_if_possible(bot, f"notice:{now}", sending.notice_for_latecomers(bot))
    return None


def _first_notice(bot: Bot, now: datetime) -> datetime | None:
    """Only a notice that Willow posts itself can be seen to fail."""
    try:
        if posts_notice_on_joining(bot.meeting) or sending.say_once(bot, "notice", bot.notice):
            bot.set(told_room_at=now)
            return now
        # It may have gone out. Better twice than not at all.
        if sending.say_once(bot, "notice again", bot.notice):
            bot.set(told_room_at=now)
            return now
    except (ProviderDown, ProviderRefused):
        if now < bot.stage_at + PATIENCE:
            return now + RETRY
    with atomic():
        if (meeting := lifecycle.lock(bot.meeting_id)).state == State.LIVE:
            lifecycle.erase(meeting, UNTOLD)
            lifecycle.tell(lifecycle.standing_requests(meeting), UNTOLD, kind="failure")
    return now
