"""Plays a meeting's clips in turn. No provider says when one has ended, so each is given its length."""

import logging
import time
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from meetings.bots import events
from meetings.features.spoken_questions import guessing
from meetings.features.voice import floor as floors
from meetings.features.voice.floor import Floor
from meetings.features.voice.models import Clip
from meetings.models import Bot, Line, Meeting
from meetings.providers.base import ProviderDown, ProviderRefused, providers
from meetings.transcript.lines import OWN, has_lines
from willow.database.connection import select
from willow.database.loading import load
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# Sound starts about this long after it is sent, so it goes on for as long after its `ends_at`.
LAG_SECONDS = 1.5
# While it speaks, how often it looks whether it has been muted or paused.
LOOK_SECONDS = 1

log = logging.getLogger(__name__)


@job("meetings.play_clips", queue="chat", max_pause=10)
def play_clips(argument: str) -> datetime | None:
    meeting_id = UUID(argument)
    with atomic():
        rows.lock(Meeting, meeting_id)
        if not (floor := floors.read(meeting_id)):
            Clip.objects.filter(meeting=meeting_id).delete()
            return None
        sounding, waiting = _tidy(floor)
        unwanted = [clip for clip in sounding if clip.interrupted or not floor.may_speak]
        if following := None if unwanted else _next(floor, sounding, waiting):
            _note_as_said(floor, following)
    if unwanted and floor.bot and _stop(floor.bot, unwanted):
        return timezone.now()
    if following and floor.bot:
        _send(floor, floor.bot, following)
        sounding.append(following)
    if not sounding and not waiting:
        return None
    now = time.time()
    ends = [clip.ends_at for clip in sounding if clip.ends_at and clip.ends_at > now]
    return datetime.fromtimestamp(min([now + LOOK_SECONDS, *ends]), UTC)


def on_confirmed(meeting_id: UUID, **_: object) -> None:
    play_clips.enqueue(meeting_id)


def _tidy(floor: Floor) -> tuple[list[Clip], list[Clip]]:
    """Clears away what is over or no longer wanted. Returns the clips that are sounding, and those that wait."""
    sounding, waiting, now = [], [], time.time()
    for clip in load(Clip, "meeting_id = %s ORDER BY is_introduction DESC, id", [floor.meeting.pk]):
        if clip.ends_at is None:
            if floor.may_speak and not floor.has_hushed(clip) and now < clip.wanted_until:
                waiting.append(clip)
            else:
                clip.delete()
        elif now < clip.ends_at + LAG_SECONDS:
            sounding.append(clip)
        else:
            _line_of(clip).update(finish=F("start") + clip.seconds)
            if clip.is_introduction and not clip.interrupted and _has_company(floor.meeting):
                rows.update(floor.voice, introduced=True)
            clip.delete()
    return sounding, waiting


def _has_company(meeting: Meeting) -> bool:
    """What was said to an empty room is said again before the first answer."""
    return meeting.presence.exists() or has_lines(meeting.pk)


def _next(floor: Floor, sounding: list[Clip], waiting: list[Clip]) -> Clip | None:
    if not waiting or not waiting[0].mp3 or any((clip.ends_at or 0) > time.time() for clip in sounding):
        return None
    if waiting[0].turn_id and waiting[0].turn_id == guessing.current(floor.meeting.pk).get("turn"):
        return None  # whoever is asking may not have finished
    introduced = floor.voice.introduced or any(clip.is_introduction for clip in [*sounding, waiting[0]])
    return waiting[0] if introduced else None


def _line_of(clip: Clip) -> QuerySet[Line]:
    return Line.objects.filter(meeting=clip.meeting_id, fingerprint=f"{OWN}{clip.pk}")


def _note_as_said(floor: Floor, clip: Clip) -> None:
    """Before it is sent, so that neither a crash nor its own echo can make the agent say it again.

    The line has no length yet: what the room says before the end of the last line is kept through a stop.
    """
    meeting, now = floor.meeting, timezone.now()
    assert floor.bot
    ((heard,),) = select("SELECT max(finish) FROM meetings_line WHERE meeting_id = %s", [meeting.pk])
    start = max((now - (meeting.joined_at or now)).total_seconds(), (heard or 0) + 0.01)
    line = Line(meeting=meeting, fingerprint=f"{OWN}{clip.pk}", speaker=floor.bot.name, text=clip.text)
    line.start = line.finish = start
    rows.insert_if_new(line)
    rows.update(clip, ends_at=now.timestamp() + clip.seconds + LAG_SECONDS)


def _send(floor: Floor, bot: Bot, clip: Clip) -> None:
    try:
        providers[bot.meeting.provider].play(bot, clip.mp3)
    except (ProviderDown, ProviderRefused) as why:
        with atomic():
            if isinstance(why, ProviderRefused) or why.did_nothing:
                _line_of(clip).delete()
                clip.delete()
            else:  # it may be playing, and does not count as an introduction
                rows.update(clip, is_introduction=False, ends_at=time.time() + clip.seconds)
        floors.give_up(floor, f"{str(why).rstrip('.')}.")
        return
    rows.update(clip, ends_at=time.time() + clip.seconds)
    if floor.voice.problem:
        rows.update(floor.voice, problem="")
    events.line_heard.send(None, bot_id=bot.pk, meeting_id=bot.meeting_id, fingerprint=f"{OWN}{clip.pk}")


def _stop(bot: Bot, clips: list[Clip]) -> bool:
    """False if the sentence has to run to its end."""
    try:
        if not providers[bot.meeting.provider].stop_playing(bot):
            return False
    except (ProviderDown, ProviderRefused) as why:
        log.warning("Bot %s did not stop speaking: %s", bot.pk, why)
        return False
    with atomic():
        rows.lock(Meeting, bot.meeting_id)
        for clip in clips:
            unsaid = min(max((clip.ends_at or 0) + LAG_SECONDS - time.time(), 0), clip.seconds)
            finish = F("start") + max(clip.seconds - unsaid, 0.01)
            _line_of(clip).update(text=Concat("text", Value(" (cut short)" * bool(unsaid))), finish=finish)
            clip.delete()
    return True
