"""Tells an interruption from a listener's noises. It reads English."""

import re

from agents.models import Turn
from meetings.features.voice.models import Clip, Voice
from meetings.features.voice.playing import play_clips
from meetings.models import Line, Meeting
from meetings.text.words import words
from willow.outbox import rows
from willow.outbox.transactions import atomic

LISTENING = re.compile(
    r"\b(?:m+|m*h+m+|huh|a+h+a?|o+h+|yeah|yes|yep|yup|ok|okay|right|alright|all right|sure|good|great|cool|nice|wow"
    r"|true|exactly|perfect|interesting|really|thanks|thank you|i see|i know|got it|(?:that )?makes sense|sounds good"
    r"|that s (?:right|true|good|great)|of course|fair enough|no (?:problem|worries)|ha(?:ha)*)\b"
)
STOPPING = re.compile(r"\b(?:stop|wait|no|hold on|hang on|sorry|excuse me|enough|quiet|shut up|never mind|actually)\b")
# These also stop an answer that it has not begun to say. Other talk does not, since people chat while they wait.
HUSHING = re.compile(r"\b(?:stop (?:talking|speaking)(?! about)|be quiet|quiet please|shut up|never ?mind|forget it)\b")
# Fewer may be a cough that the transcriber made words of.
LEAST_WORDS = 3


def interrupts(text: str) -> bool:
    meant = LISTENING.sub("", " ".join(words(text)))
    return len(meant.split()) >= LEAST_WORDS or bool(STOPPING.search(meant))


def on_overheard(line: Line, **_: object) -> None:
    """The introduction is not cut short, since the room must hear it."""
    hushes = HUSHING.search(" ".join(words(line.text)))
    if not hushes and not interrupts(line.text):
        return
    clips = Clip.objects.filter(meeting=line.meeting_id, is_introduction=False, interrupted=False)
    # An older line that grows has new words. One that does not is a caption that came again.
    clips = clips if line.grows_until else clips.filter(after_line__lt=line.pk)
    turns = list(clips.values_list("turn", flat=True))
    if hushes:
        turns += Turn.objects.filter(subject=str(line.meeting_id), data__aloud=True).values_list("pk", flat=True)
    if turns:
        with atomic():
            rows.lock(Meeting, line.meeting_id)
            clips.update(interrupted=True)
            latest = max(turn or 0 for turn in turns)
            Voice.objects.filter(meeting=line.meeting_id, hushed_turn__lt=latest).update(hushed_turn=latest)
            play_clips.enqueue(line.meeting_id)
