"""After a bot has left: store all that the provider holds, and only then have the provider delete it."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.models import DeliveryState, Message
from meetings.bots.deadlines import catch_up
from meetings.bots.events import lock_bot
from meetings.bots.improving import improve
from meetings.chat import receiving
from meetings.core import lifecycle
from meetings.core.eligibility import settings_of
from meetings.models import Bot, Collection, Meeting, State
from meetings.providers.base import Provider
from meetings.transcript.lines import collected
from meetings.transcript.merging import Merge
from willow.outbox.transactions import atomic

# By then the provider's own expiry has taken the recording.
COLLECT_PATIENCE = timedelta(hours=72)


def tidy(bot: Bot, provider: Provider) -> datetime | None:
    if bot.recording_deleted_at:
        return None
    if not bot.collected and not bot.meeting.erased:
        return _collect(bot, provider)
    if bot.collection == Collection.IMPROVING and not bot.meeting.erased:
        return improve(bot, provider)
    if bot.recording_since and not _is_settled(bot.meeting):
        return timezone.now() + timedelta(minutes=10)  # the meeting wakes it sooner
    if bot.remote_id:
        provider.delete_recording(bot)
    with atomic():
        meeting = lifecycle.lock(bot.meeting_id)
        bot.set(recording_deleted_at=timezone.now())
        if meeting.erased:
            lifecycle.erase_content(meeting)  # a line may have been on its way in
    return None


def _collect(bot: Bot, provider: Provider) -> datetime:
    now = timezone.now()
    age = now - bot.stage_at
    if not bot.remote_id or age > COLLECT_PATIENCE:
        with atomic():
            bot.finish_collecting()
        return now
    if not bot.ending or not bot.recording_since or bot.unheard_until:
        catch_up(bot, provider.statuses(bot))
        bot.refresh_from_db(fields=["recording_since"])
    recording = provider.recording(bot)
    merge = Merge(bot, recording.passages) if recording.passages and not bot.has_final_transcript else None
    with atomic():
        if not (current := lock_bot(bot.pk)) or current.meeting.erased:
            return now
        receiving.catch_up(current, recording.chat)  # first, since it may say what not to keep
        if merge and not current.has_final_transcript and not current.meeting.erased:
            merge.store(current)
            current.set(collection=Collection.TRANSCRIPT)
            current.meeting.wake()
        collected.send(None, meeting=current.meeting)
        if recording.pending:
            return now + min(max(age / 10, timedelta(seconds=3)), timedelta(minutes=10))
        again = provider.can_improve(current) and settings_of(current.meeting.agent).transcribe_again
        current.finish_collecting(improve=again)
    return now


def _is_settled(meeting: Meeting) -> bool:
    """Whether the summary has been sent, or never will be."""
    if meeting.state == State.DONE:
        return not Message.objects.filter(
            subject=str(meeting.pk), kind="summary", delivery=DeliveryState.PENDING
        ).exists()
    return meeting.state in (State.FAILED, State.CANCELLED)


def on_message_settled(message: Message, **_: object) -> None:
    if message.kind == "summary":
        for bot in Bot.objects.select_related("meeting").filter(meeting_id=message.subject, recording_deleted_at=None):
            bot.wake()
