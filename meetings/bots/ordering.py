"""One job for each bot brings the provider in line with the bot's row, from ordering it to deleting its recording."""

from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db.models import Q, QuerySet
from django.utils import timezone

from meetings.bots import cleanup, deadlines, pacing
from meetings.bots.events import apply_status, bot_with_id, dismiss_twin, lock_bot
from meetings.chat import sending
from meetings.core import lifecycle
from meetings.models import Bot, Meeting, Orders, Stage, State
from meetings.models.bot import bot_job
from meetings.providers.base import Provider, ProviderDown, ProviderRefused, Status, providers
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

# How long past the start a provider that has no bot to give is asked again.
ORDER_PATIENCE = timedelta(minutes=10)
# An order that went unanswered may still be running at the provider for this long.
ORDER_LAG = timedelta(minutes=2)
# A provider may refuse a start time that has passed by the time it reads it.
IMMINENT = timedelta(seconds=5)
SETTING_OUT = timedelta(seconds=30)


@bot_job
def tend_bot(bot_id: str) -> datetime | None:
    if not (bot := bot_with_id(UUID(bot_id))):
        return None
    provider = providers[bot.meeting.provider]
    if bot.stage == Stage.ENDED:
        return cleanup.tidy(bot, provider)
    if not bot.wanted:
        return _withdraw(bot, provider)
    if not bot.remote_id:
        return _order(bot, provider)
    return deadlines.watch(bot, provider)


def _order(bot: Bot, provider: Provider) -> datetime | None:
    now = timezone.now()
    try:
        if bot.ordered_at and (next_step := _look_for(bot, provider)):
            return next_step
    except Retry:
        if not _is_overdue(bot, bot.meeting, now):  # after that the bringer is told, however long the provider is down
            raise
    with atomic():
        if not (current := lock_bot(bot.pk)) or lifecycle.enforce_access(meeting := current.meeting):
            return now  # it looks again at what is wanted of it
        if not current.wanted:
            return now
        if _is_overdue(bot, meeting, now):
            lifecycle.give_up(
                meeting, f"{provider.label} could not supply a bot within ten minutes of the start; ask again."
            )
            return now
        if meeting.state == State.SCHEDULED and meeting.starts_at <= now:
            lifecycle.move(meeting, State.JOINING)
        if meeting.starts_at <= now + IMMINENT and _leaving(meeting.room, meeting.agent_id, now - SETTING_OUT):
            return now + timedelta(seconds=1)
        if now + IMMINENT < meeting.starts_at < now + provider.least_lead:
            return meeting.starts_at - IMMINENT
        if meeting.starts_at > now + provider.longest_lead:
            return meeting.starts_at - provider.longest_lead
        if later := pacing.wait_for("create", meeting):
            return later
        bot.meeting = meeting
        ordered_before = bot.ordered_at
        bot.set(ordered_at=now, notice=sending.notice(bot))
    try:
        return _booked(bot, provider.create(bot, meeting.starts_at if meeting.starts_at > now + IMMINENT else None))
    except ProviderRefused as why:
        with atomic():
            bot.set(ordered_at=ordered_before)
            if (current := lock_bot(bot.pk)) and current.wanted:
                lifecycle.give_up(current.meeting, str(why))
        return now
    except ProviderDown as why:
        if why.did_nothing and not ordered_before:
            bot.set(ordered_at=None)
        # The key has had its second try, and no bot came of the first.
        if why.key_is_spent or (why.may_be_replayed and ordered_before):
            bot.set(order_key=uuid4())
        raise


def _is_overdue(bot: Bot, meeting: Meeting, now: datetime) -> bool:
    return max(meeting.starts_at, bot.created_at) + ORDER_PATIENCE < now


def _look_for(bot: Bot, provider: Provider) -> datetime | None:
    """After an order that went unanswered. None if the provider has no such bot."""
    if later := pacing.wait_for("find", bot.meeting):
        return later
    remote_id = provider.find(bot)
    return _booked(bot, remote_id) if remote_id else None


def _leaving(room: str, agent_id: UUID, ordered_since: datetime) -> QuerySet[Bot, UUID]:
    # One booked for some minutes ahead can't be taken back until it sets out, and must not hold another up so long.
    setting_out = Q(stage=Stage.BOOKED, ordered_at__gt=ordered_since)
    there = setting_out | Q(stage__range=(Stage.JOINING, Stage.RECORDING))
    bots = Bot.objects.filter(there, ~Q(orders=Orders.ATTEND), meeting__room=room, meeting__agent_id=agent_id)
    return bots.values_list("pk", flat=True)


def _booked(bot: Bot, remote_id: str) -> datetime:
    with atomic():
        if current := lock_bot(bot.pk):
            if not current.remote_id:
                current.set(remote_id=remote_id)
            elif current.remote_id != remote_id:
                dismiss_twin(current, remote_id)
            apply_status(current, Status(Stage.BOOKED, timezone.now()))
            if current.wanted and current.meeting.state == State.SCHEDULED:
                return current.meeting.starts_at  # nothing is due before, and any change wakes it
    return timezone.now()


def _withdraw(bot: Bot, provider: Provider) -> datetime:
    now, dismissed = timezone.now(), False
    if not bot.remote_id and bot.ordered_at:
        if next_step := _look_for(bot, provider):
            return next_step
        if now < bot.ordered_at + ORDER_LAG:
            return now + timedelta(seconds=15)
    if bot.remote_id:
        if bot.farewell and bot.stage >= Stage.ADMITTED:
            farewell = bot.farewell
            bot.set(farewell="")
            sending.say_if_possible(bot, "farewell", farewell)
        dismissed = provider.withdraw(bot)
    with atomic():
        if current := lock_bot(bot.pk):
            current.set(orders=Orders.DISMISSED if dismissed else Orders.LEAVE)
            apply_status(current, Status(Stage.ENDED, timezone.now()))
            if bot.stage >= Stage.WAITING and current.meeting.state not in Meeting.OPEN:
                lifecycle.show_status(current.meeting)
            if current.meeting.erased:
                current.meeting.chat.all().delete()
    return timezone.now()
