"""Applies a provider's events. They come late, twice and out of order, and each affects only its own bot."""

from datetime import datetime, timedelta
from uuid import UUID

from django.dispatch import Signal
from django.utils import timezone

from meetings.chat import receiving, sending
from meetings.core import lifecycle, limits
from meetings.models import Bot, Collection, Line, Meeting, Orders, Presence, Stage, State
from meetings.providers import endings
from meetings.providers.base import (
    BOT_NAMES,
    BotEvent,
    Caption,
    Chat,
    FeedLost,
    Movement,
    RecordingChanged,
    Speech,
    Status,
    posts_notice_on_joining,
    providers,
)
from meetings.providers.endings import Ending
from meetings.text.mentions import bare_name
from meetings.transcript import hearing
from willow.database.connection import select
from willow.database.loading import load
from willow.database.writer import is_sqlite
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import digest

MAX_BOTS = 3
# A provider gives up on a live feed after a minute of failed deliveries.
DEAFENING_OUTAGE = timedelta(seconds=60)
# Those who were in the call before the bot are reported as arriving along with it.
ALREADY_THERE = timedelta(seconds=2)
STATES = {Stage.JOINING: State.JOINING, Stage.WAITING: State.WAITING, Stage.RECORDING: State.LIVE}

# Sent with `bot_id`, `meeting_id` and `fingerprint` when a line of a `followed` meeting is stored or revised.
line_heard = Signal()


def receive(event: BotEvent) -> None:
    what = event.what
    if isinstance(what, Speech):
        limits.count_speech(event.bot_id, what.text)
        if _store_line_at_once(event, what):
            return
    bot_id = event.bot_id or Bot.objects.filter(remote_id=event.remote_id).values_list("pk", flat=True).first()
    with atomic():
        if not bot_id or not (bot := lock_bot(bot_id)):
            return  # another installation's, in the same workspace
        if bot.remote_id not in ("", event.remote_id):
            dismiss_twin(bot, event.remote_id)
            return
        if not bot.remote_id:
            bot.set(remote_id=event.remote_id)
        if isinstance(what, Status):
            apply_status(bot, what)
        elif isinstance(what, FeedLost):
            lose_hearing(bot)
        elif isinstance(what, Speech | Caption | Chat | Movement):
            _apply_live(bot, event, what)
        else:
            _note_recording(bot, what)


def bot_with_id(pk: UUID) -> Bot | None:
    related = ("chat_session", "meeting", "meeting__bringer", "meeting__agent", "meeting__agent__organization")
    return next(iter(load(Bot, "it.id = %s", [pk], related)), None)


def lock_bot(bot_id: UUID) -> Bot | None:
    """The bot as it is now, with its meeting locked."""
    if not is_sqlite():
        its_meeting = "SELECT meeting_id FROM meetings_bot WHERE id = %s"
        select(f"SELECT 1 FROM meetings_meeting WHERE id = ({its_meeting}) FOR NO KEY UPDATE", [bot_id])
    return bot_with_id(bot_id)


def _note_recording(bot: Bot, change: RecordingChanged) -> None:
    if change.error:
        bot.set(transcription_error=change.error)
    if change.transcript_id and not bot.collected:
        bot.set(announced_transcript=change.transcript_id)
    if bot.stage < Stage.ENDED:
        bot.set(check_at=timezone.now())  # the news of its end may have been lost
    bot.wake()


def _fingerprint(event: BotEvent, speech: Speech) -> str:
    return digest(
        event.remote_id, speech.speaker, event.delivery_id if speech.start is None else speech.start, speech.text
    )


def _store_line_at_once(event: BotEvent, speech: Speech) -> bool:
    """Nearly every event is speech for a bot that is recording, which needs no lock and no task."""
    if event.bot_id is None or speech.start is None:
        return False
    hearing_all = "remote_id = %s AND stage = %s AND orders = 'attend' AND unwanted = '[]'"
    values = [event.remote_id, Stage.RECORDING.value]
    return _announce(
        event.bot_id, hearing.store(event.bot_id, speech, _fingerprint(event, speech), hearing_all, values)
    )


def _announce(bot_id: UUID, heard: hearing.Heard | None) -> bool:
    if heard and heard.followed:
        line_heard.send(None, bot_id=bot_id, meeting_id=heard.followed, fingerprint=heard.fingerprint)
    return bool(heard)


def _apply_live(bot: Bot, event: BotEvent, what: Speech | Caption | Chat | Movement) -> None:
    meeting, now = bot.meeting, timezone.now()
    if not bot.recording_since and providers[meeting.provider].loses_events:
        # Lines are timed from the start of recording, so that is read first, and this event with all the others.
        bot.set(check_at=now)
        bot.wake()
        if not isinstance(what, Movement):
            return
    elif not bot.recording_since:  # any live event proves that it is in
        elapsed = what.start or 0 if isinstance(what, Speech) else 0
        apply_status(bot, Status(Stage.RECORDING, now - timedelta(seconds=elapsed)))
    if meeting.erased:
        return
    if isinstance(what, Chat):
        receiving.receive(bot, what, event.delivery_id)
    elif isinstance(what, Movement):
        _note_movement(bot, what)
    elif isinstance(what, Caption):
        store_captions(bot, [what])
    elif not bot.has_final_transcript:
        start = (now - (bot.recording_since or now)).total_seconds() if what.start is None else what.start
        if not bot.is_unwanted(start + bot.offset, max(what.finish or 0, start) + bot.offset):
            _announce(bot.pk, hearing.store(bot.pk, what._replace(start=start), _fingerprint(event, what)))


def store_captions(bot: Bot, captions: list[Caption]) -> None:
    """A revision replaces its line's text, and the line keeps its id."""
    if bot.has_final_transcript or not bot.recording_since:
        return
    lines = {}
    for caption in captions:
        start = (caption.as_speech(bot.recording_since).start or 0) + bot.offset
        if bot.is_unwanted(start, start + caption.seconds):
            continue
        lines[caption.key] = Line(
            meeting_id=bot.meeting_id,
            fingerprint=digest(bot.remote_id, caption.key),
            speaker=caption.speaker,
            text=caption.text,
            start=start,
            finish=start + caption.seconds,
        )
    Line.objects.bulk_create(
        lines.values(),
        update_conflicts=True,
        unique_fields=["meeting", "fingerprint"],
        update_fields=["text", "finish"],
    )
    for line in lines.values() if bot.meeting.followed else ():
        line_heard.send(None, bot_id=bot.pk, meeting_id=bot.meeting_id, fingerprint=line.fingerprint)


def apply_status(bot: Bot, status: Status) -> None:
    meeting, at = bot.meeting, min(status.at, timezone.now())
    before = (bot.stage, bot.ending, bot.recording_since)
    if status.stage == Stage.RECORDING and not bot.recording_since:
        _start_recording(bot, at)
    if status.ending == Ending.RECORDING_REFUSED and bot.recording_since and at > bot.recording_since and bot.wanted:
        lifecycle.stop(meeting, endings.REVOKED, farewell="The host has stopped my recording, so I'm leaving.")
        bot.refresh_from_db(fields=["orders"])
    if status.ending and _explains_better(bot, status.ending):
        bot.set(ending=status.ending, ending_code=status.code)
    if advanced := status.stage > bot.stage:
        bot.set(stage=status.stage, stage_at=at, check_at=None)
    if status.stage > Stage.BOOKED and before != (bot.stage, bot.ending, bot.recording_since):
        bot.wake()
    if not advanced or meeting.state not in Meeting.OPEN:
        return
    if not bot.wanted:
        if bot.deaf and status.stage == Stage.ENDED:
            meeting.wake()
    elif status.stage == Stage.ENDED:
        _after_last_moment(bot)
    else:
        state = STATES.get(status.stage, State.JOINING)
        # A booked bot starts connecting a little early; the meeting before it on this link is not over yet.
        early = state == State.JOINING and meeting.starts_at > timezone.now()
        if Meeting.OPEN.index(state) > Meeting.OPEN.index(State(meeting.state)) and not early:
            lifecycle.move(meeting, state)


def _start_recording(bot: Bot, at: datetime) -> None:
    meeting = bot.meeting
    if not meeting.joined_at:
        rows.update(meeting, joined_at=at)
    bot.set(recording_since=at, offset=max((at - (meeting.joined_at or at)).total_seconds(), 0))
    if not meeting.erased and posts_notice_on_joining(meeting):
        sending.record_notice(bot, at)
    if bot.ending == Ending.RECORDING_REFUSED:
        bot.set(ending="", ending_code="", leave_at=None)  # the host changed their mind


def _explains_better(bot: Bot, ending: Ending) -> bool:
    if ending == Ending.RECORDING_REFUSED:
        return not bot.recording_since  # whatever ends it afterwards, this is why nothing was heard
    return not bot.ending


def _after_last_moment(bot: Bot) -> None:
    meeting = bot.meeting
    if bot.ending == Ending.NOT_LAUNCHED and meeting.bots.filter(ending=Ending.NOT_LAUNCHED).count() < MAX_BOTS:
        lifecycle.send_bot(meeting)
    elif bot.ending and bot.ending not in endings.MAY_HAVE_HEARD and not meeting.joined_at:
        lifecycle.fail(meeting, endings.explain(bot.ending, bot.ending_code))
    else:
        lifecycle.end(meeting)


def dismiss_twin(bot: Bot, remote_id: str) -> None:
    """A repeated order made a second bot after all."""
    if not Bot.objects.filter(remote_id=remote_id).exists():
        twin = Bot(meeting=bot.meeting, remote_id=remote_id, name=bot.name, stage=Stage.BOOKED)
        twin.orders, twin.collection = Orders.LEAVE, Collection.NO_TRANSCRIPT
        twin.save(force_insert=True)
        twin.wake()


def people_seen(bot: Bot) -> list[tuple[str, bool]]:
    """Each person's name, and whether they are still there. Agents and other notetakers are left out."""
    agent_names = set(map(bare_name, receiving.agents_in(bot.meeting.room)))
    moves = bot.presence.order_by("at", "-present").values_list("participant", "name", "present")
    latest = {
        participant: (name, present)
        for participant, name, present in moves
        if bare_name(name) not in agent_names and not any(part in name.casefold() for part in BOT_NAMES)
    }
    return list(latest.values())


def _note_movement(bot: Bot, movement: Movement) -> None:
    if bot.stopped_at and not bot.wanted and movement.at > bot.stopped_at:
        return
    is_new = not bot.presence.filter(participant=movement.participant).exists()
    rows.insert_if_new(Presence(meeting=bot.meeting, bot=bot, **vars(movement)))
    seen = people_seen(bot)
    people = [present for _, present in seen]
    late = movement.at > (bot.recording_since or movement.at) + ALREADY_THERE
    if is_new and late and (movement.name, True) in seen and not bot.untold_since:
        bot.set(untold_since=timezone.now())
        bot.wake()
    alone = bool(people) and not any(people)
    if alone != bool(bot.alone_since):
        bot.set(alone_since=timezone.now() if alone else None)
        bot.wake()


def lose_hearing(bot: Bot) -> None:
    """A bot that Willow cannot hear cannot obey the room, so it must not stay."""
    if bot.deaf or bot.collected:
        return
    bot.set(deaf=True, orders=Orders.LEAVE if bot.stage < Stage.ENDED else bot.orders)
    bot.wake()
    bot.meeting.wake()


def on_outage_ended(length: timedelta, **_: object) -> None:
    if length < DEAFENING_OUTAGE:
        return
    # Those whose call began or ended unseen meanwhile lost their feed as well.
    started = Bot.objects.filter(
        meeting__state__in=Meeting.OPEN, meeting__starts_at__lte=timezone.now(), orders=Orders.ATTEND
    )
    for bot_id in started.exclude(remote_id="").values_list("pk", flat=True):
        if bot := lock_bot(bot_id):
            bot.set(unheard_until=timezone.now(), check_at=timezone.now())
            bot.wake()
