"""Whether the agent may speak just now, and what follows when it cannot."""

from typing import NamedTuple
from uuid import UUID

from agents.messages import notify
from meetings.core import lifecycle
from meetings.core.eligibility import settings_of
from meetings.features.voice.models import Clip, Voice
from meetings.models import Bot, Meeting, Stage, State
from willow.database.loading import load
from willow.outbox import rows
from willow.outbox.transactions import atomic


class Floor(NamedTuple):
    meeting: Meeting
    voice: Voice
    # None when there is none in the call.
    bot: Bot | None
    may_speak: bool
    chosen_voice: str

    def has_hushed(self, clip: Clip) -> bool:
        return clip.interrupted or (clip.turn_id is not None and clip.turn_id <= self.voice.hushed_turn)


def read(meeting_id: UUID) -> Floor | None:
    """None for a meeting in which it has no voice."""
    if not (voices := load(Voice, "meeting_id = %s", [meeting_id])):
        return None
    meeting, voice = lifecycle.read(meeting_id), voices[0]
    there = "meeting_id = %s AND orders = 'attend' AND stage = %s"
    if bot := next(iter(load(Bot, there, [meeting_id, Stage.RECORDING.value])), None):
        bot.meeting = meeting
    settings = settings_of(meeting.agent)
    hushed = voice.silenced or meeting.muted or meeting.paused_until or not bot or bot.leave_at
    return Floor(meeting, voice, bot, settings.speak and meeting.state == State.LIVE and not hushed, settings.voice)


def give_up(floor: Floor, why: str, *, keep_made: bool = False) -> None:
    """Drops what is still to be said, which is in the chat anyway. The bringer is told once."""
    with atomic():
        meeting = lifecycle.lock(floor.meeting.pk)
        unsent = meeting.clips.filter(ends_at=None)
        (unsent.filter(mp3="") if keep_made else unsent).delete()
        rows.update(floor.voice, problem=why)
        if meeting.state == State.LIVE and rows.update(floor.voice, {"told_bringer": (False,)}, told_bringer=True):
            text = f"{meeting.agent.name} could not speak in the call. {why} Its answers are still in the chat."
            notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk))
