"""A booked bot's deadlines, from its start until it leaves."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from meetings.bots import notice
from meetings.bots.events import apply_status, lock_bot, lose_hearing, store_captions
from meetings.chat import receiving
from meetings.chat.sending import how_to_resume, how_to_stop, say_if_possible
from meetings.core import controls, lifecycle, status
from meetings.models import Bot, Meeting, Stage, State
from meetings.providers import endings
from meetings.providers.base import ALONE_SECONDS, Provider, Status, providers
from meetings.text.services import HOW_TO_ADMIT
from meetings.transcript.lines import OWN
from willow.models import Mark
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic

TELL_OF_WAITING = timedelta(seconds=30)
# How long a host who has refused recording may still allow it.
SECOND_THOUGHTS = timedelta(seconds=30)
WARNING = timedelta(minutes=5)
# The provider's own time-outs end a wait before this. A bot still outside by then has been forgotten.
ARRIVAL_PATIENCE = timedelta(minutes=35)
# How often a provider that loses events is read, and how far each reading reaches back, for clocks that differ.
READ_SECONDS = 10
OVERLAP = timedelta(seconds=60)
PAUSE_RETRY_SECONDS = 3

log = logging.getLogger(__name__)


def watch(bot: Bot, provider: Provider) -> datetime:
    tell_again_at, pause_again_at = notice.tell_room(bot), _try_pause(bot, provider)
    if bot.check_at and bot.check_at <= timezone.now():
        _ask_provider(bot, provider)
    with atomic():
        current = lock_bot(bot.pk)
        if not current or not current.wanted or current.stage == Stage.ENDED:
            return timezone.now()
        if not current.check_at:
            current.set(check_at=_next_check(current, provider))
        next_times = [current.check_at, tell_again_at, pause_again_at, *_meet_deadlines(current)]
    if warning := _warning_due(current):
        current.set(warned_room=True)
        say_if_possible(current, "warning", warning)
    return min(filter(None, next_times))


def _next_check(bot: Bot, provider: Provider) -> datetime:
    """Often until the provider's status webhooks have been seen, since they are set up by hand."""
    if provider.joins_at_once:
        return timezone.now() + timedelta(hours=0 if bot.stage == Stage.BOOKED else 1)
    pushed = Mark.last(provider.mark("status-webhooks")) is not None
    outside = bot.stage < Stage.RECORDING
    seconds = (60 if outside else 300) if pushed else (5 if outside else 10)
    if provider.loses_events:
        seconds = min(seconds, READ_SECONDS)
    return max(timezone.now(), bot.meeting.starts_at) + timedelta(seconds=seconds)


def _ask_provider(bot: Bot, provider: Provider) -> None:
    try:
        catch_up(bot, provider.statuses(bot))
        if provider.loses_events:
            _read_what_was_missed(bot, provider)
    except Retry as why:
        # The other deadlines must not wait for the provider.
        log.warning("Could not read bot %s: %s", bot.pk, why)
        bot.set(check_at=timezone.now() + timedelta(seconds=why.seconds or 15))


def _read_what_was_missed(bot: Bot, provider: Provider) -> None:
    if not Bot.objects.filter(pk=bot.pk, stage=Stage.RECORDING).exists():
        return
    began = timezone.now()
    captions, chat = provider.heard_since(bot, bot.read_until and bot.read_until - OVERLAP)
    with atomic():
        if not (current := lock_bot(bot.pk)) or current.meeting.erased:
            return
        receiving.catch_up(current, chat)
        if not current.meeting.erased:
            store_captions(Bot.objects.select_related("meeting").get(pk=bot.pk), captions)
        current.set(read_until=began)


def catch_up(bot: Bot, statuses: list[Status]) -> None:
    with atomic():
        if not (current := lock_bot(bot.pk)):
            return
        for each in statuses:
            apply_status(current, each)
        unheard = current.unheard_until and current.recording_since and current.recording_since < current.unheard_until
        if unheard and not providers[current.meeting.provider].loses_events:  # whose feed carries on
            lose_hearing(current)
        current.set(check_at=None, unheard_until=None)


def _meet_deadlines(bot: Bot) -> Iterator[datetime | None]:
    """Acts on those that have passed, and yields those to come."""
    meeting, now = bot.meeting, timezone.now()
    if meeting.state == State.SCHEDULED:
        if now < meeting.starts_at:
            yield meeting.starts_at
            return
        lifecycle.enforce_access(meeting)
        if meeting.state == State.SCHEDULED:
            lifecycle.move(meeting, State.JOINING)

    if bot.stage == Stage.WAITING and not bot.told_waiting:
        if now < bot.stage_at + TELL_OF_WAITING:
            yield bot.stage_at + TELL_OF_WAITING
        else:
            bot.set(told_waiting=True)
            text = f"{meeting.agent.name} is in the waiting room. {HOW_TO_ADMIT[meeting.service]}"
            lifecycle.tell(lifecycle.bringers_requests(meeting), text, buttons=status.buttons(meeting))

    if bot.stage < Stage.RECORDING and bot.ending == endings.Ending.RECORDING_REFUSED:
        yield from _await_second_thoughts(bot, now)
    elif bot.stage < Stage.RECORDING:
        if now > max(meeting.starts_at, bot.created_at) + ARRIVAL_PATIENCE:
            ending = endings.Ending.NOT_ADMITTED if bot.stage == Stage.WAITING else endings.Ending.NOT_LAUNCHED
            lifecycle.give_up(meeting, endings.explain(bot.ending or ending, ""))
    elif meeting.state == State.LIVE:
        yield from _meet_deadlines_in_call(bot, now)


def _await_second_thoughts(bot: Bot, now: datetime) -> Iterator[datetime]:
    """A bot that may not record cannot read the chat either, so nobody could tell it to leave."""
    if not bot.leave_at:
        bot.set(leave_at=now + SECOND_THOUGHTS)
    if now < (leave_at := bot.leave_at or now):
        yield leave_at
    else:
        lifecycle.dismiss_bots(
            bot.meeting, "The host did not allow recording, so I've recorded nothing and am leaving."
        )
        lifecycle.give_up(bot.meeting, endings.explain(bot.ending, bot.ending_code))


def _meet_deadlines_in_call(bot: Bot, now: datetime) -> Iterator[datetime | None]:
    meeting = bot.meeting
    if bot.leave_at:
        if bot.leave_at <= now:
            lifecycle.stop(meeting, meeting.reason, farewell="Leaving now.")
        yield bot.leave_at
    elif meeting.paused_until:
        if meeting.paused_until <= now:
            controls.end_pause(meeting)
        yield meeting.paused_until
    elif not bot.paused_at:
        limit = _limit(meeting)
        if limit <= now:
            farewell = "I've reached my time limit, so I'm leaving now."
            lifecycle.stop(meeting, f"It reached its limit of {meeting.limit_minutes} minutes.", farewell=farewell)
        yield limit if bot.warned_room else min(limit, _warning_time(meeting))

    if bot.alone_since and meeting.joined_at:
        if now < (leave_at := bot.alone_since + timedelta(seconds=ALONE_SECONDS)):
            yield leave_at
        elif _someone_unreported(bot, (bot.alone_since - meeting.joined_at).total_seconds()):
            bot.set(alone_since=None)
        else:
            lifecycle.dismiss_bots(meeting)
            lifecycle.end(meeting)


def _someone_unreported(bot: Bot, alone_from: float) -> bool:
    """Those who were there before the bot may never be reported as arriving, and are known only by their speech."""
    never_left = ~Q(speaker__in=bot.presence.values("name"))
    people = bot.meeting.lines.exclude(fingerprint__startswith=OWN)
    return people.filter(Q(start__gt=alone_from) | never_left, start__gte=bot.offset).exists()


def _limit(meeting: Meeting) -> datetime:
    recorded = timedelta(minutes=meeting.limit_minutes, seconds=meeting.paused_seconds)
    return (meeting.joined_at or timezone.now()) + recorded


def _warning_time(meeting: Meeting) -> datetime:
    return _limit(meeting) - min(WARNING, timedelta(minutes=meeting.limit_minutes) / 2)


def _warning_due(bot: Bot) -> str | None:
    meeting, now = bot.meeting, timezone.now()
    if meeting.state != State.LIVE or bot.stage != Stage.RECORDING or bot.warned_room or bot.paused_at or bot.leave_at:
        return None
    if now < _warning_time(meeting):
        return None
    return f"I'll reach my recording limit and leave in {_in_words(_limit(meeting) - now)}."


def _try_pause(bot: Bot, provider: Provider) -> datetime | None:
    """Returns when to try again. Meanwhile the other deadlines hold, and what it should not hear is dropped."""
    try:
        _apply_pause(bot, provider)
    except Retry as why:
        log.warning("Could not pause or resume bot %s: %s", bot.pk, why)
        return timezone.now() + timedelta(seconds=why.seconds or PAUSE_RETRY_SECONDS)
    return None


def _apply_pause(bot: Bot, provider: Provider) -> None:
    until, now = bot.meeting.paused_until, timezone.now()
    if bot.stage != Stage.RECORDING or (bool(until) == bool(bot.paused_at) and not bot.switching_since):
        return
    # An earlier pause that went unanswered may have been in force all this time.
    paused_since = bot.paused_at or (None if until else bot.switching_since)
    bot.set(switching_since=bot.switching_since or now)
    provider.set_paused(bot, bool(until))
    with atomic():
        meeting = lifecycle.lock(bot.meeting_id)
        if paused_since:
            meeting.paused_seconds += (now - paused_since).total_seconds()
            meeting.save(update_fields=["paused_seconds"])
        bot.set(paused_at=now if until else None, switching_since=None)
        if until and (current := lock_bot(bot.pk)):
            current.hear_again()
        elif paused_since and provider.reads_chat_while_paused and (current := lock_bot(bot.pk)):
            current.disregard(paused_since, now)  # what was typed meanwhile may be read only later
    deaf = "I can't hear you" + " or read the chat" * (not provider.reads_chat_while_paused)
    if not until:
        text = f"I'm recording again. {how_to_stop(bot)}"
    elif meeting.awaits_resuming:
        text = f"{how_to_resume(bot)} Meanwhile {deaf}."
    else:
        text = f"Paused for {_in_words(until - now)}. Until then {deaf}."
    if not bot.leave_at:
        say_if_possible(bot, f"pause:{now}", text)


def _in_words(length: timedelta) -> str:
    seconds = max(round(length.total_seconds()), 1)
    amount, unit = (round(seconds / 60), "minute") if seconds >= 55 else (seconds, "second")
    return f"{amount} {unit}{'s' * (amount != 1)}"
