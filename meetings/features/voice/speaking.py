"""Queues sentences and has their sound made, one at a time, so that the first plays while the rest are made."""

import base64
import time
from collections.abc import Sequence
from uuid import UUID

from agents.models import Turn
from meetings.core import lifecycle
from meetings.features.spoken_questions.switch import stands_in
from meetings.features.voice import floor as floors
from meetings.features.voice import speech, wording
from meetings.features.voice.models import Clip
from meetings.features.voice.playing import play_clips
from willow.database.connection import select
from willow.database.loading import load
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# An answer that has not begun by then would only puzzle the room.
WANTED_SECONDS = 60


def queue(turn: Turn, sentences: Sequence[str]) -> int:
    """Returns the id of the transcript's last line."""
    meeting_id, until = UUID(turn.subject), time.time() + WANTED_SECONDS
    ((last_line,),) = select("SELECT coalesce(max(id), 0) FROM meetings_line WHERE meeting_id = %s", [meeting_id])
    Clip.objects.bulk_create(
        Clip(meeting_id=meeting_id, turn=turn, text=sentence, after_line=last_line, wanted_until=until)
        for sentence in sentences
    )
    make_clips.enqueue(meeting_id, owner=turn.member.organization_id)
    return int(last_line)


@job("meetings.make_clips", queue="chat", max_pause=10)
def make_clips(argument: str) -> None:
    meeting_id = UUID(argument)
    if not (floor := floors.read(meeting_id)) or not floor.may_speak:
        play_clips.enqueue(meeting_id)  # which clears them away
        return
    if not floor.voice.introduced:
        _queue_introduction(floor)
    unmade = "meeting_id = %s AND mp3 = '' AND NOT interrupted ORDER BY is_introduction DESC, id LIMIT 1"
    while clip := next(iter(load(Clip, unmade, [meeting_id])), None):
        if floor.has_hushed(clip):
            clip.delete()
            continue
        try:
            sound = speech.make(clip.text, floor.chosen_voice)
        except speech.SpeechFailed as why:
            floors.give_up(floor, str(why), keep_made=not clip.is_introduction)
            return
        with atomic():
            rows.update(clip, mp3=base64.b64encode(sound.mp3).decode(), seconds=sound.seconds)
            play_clips.enqueue(meeting_id)


def _queue_introduction(floor: floors.Floor) -> None:
    with atomic():
        meeting = lifecycle.lock(floor.meeting.pk)
        floor.voice.refresh_from_db()
        if floor.bot and not (meeting.erased or floor.voice.introduced or meeting.clips.filter(is_introduction=True)):
            text = wording.introduction(floor.bot.name, meeting.bringer.display_name, stands_in=stands_in(meeting))
            meeting.clips.create(text=text, is_introduction=True, wanted_until=time.time() + WANTED_SECONDS)
