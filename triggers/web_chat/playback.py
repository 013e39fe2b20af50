"""Plays a transcript into a rehearsal. It waits at each mention, so the agent answers from what came before."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.models import Turn
from meetings.core import lifecycle
from meetings.models import Meeting, State
from meetings.rehearsal.calls import PROVIDER, Rehearsal
from meetings.transcript.files import Cue
from triggers.web_chat.models import PendingCue
from willow.errors import Conflict
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# Few enough that the write lock is never held for long.
BATCH = 250
WAIT = timedelta(seconds=0.2)


def play(meeting: Meeting, cues: list[Cue]) -> None:
    with atomic():
        if lifecycle.lock(meeting.pk).state != State.LIVE:
            raise Conflict("The agent is not in the rehearsal.")
        if meeting.pending_cues.exists():
            raise Conflict("A transcript is still playing.")
        offset = Rehearsal(meeting).elapsed()
        PendingCue.objects.bulk_create(
            PendingCue(
                meeting_id=meeting.pk,
                speaker=cue.speaker,
                text=cue.text,
                start=offset + (cue.start or 0),
                finish=offset + (cue.finish or 0),
            )
            for cue in cues
        )
        play_on.enqueue(meeting.pk)


@job("web.play_on", max_pause=10)
def play_on(meeting_id: str) -> datetime | None:
    with atomic():
        meeting = lifecycle.lock(meeting_id)
        if not (batch := list(meeting.pending_cues.order_by("pk")[:BATCH])):
            return None
        if meeting.paused_until or Turn.objects.filter(subject=meeting_id, state__in=Turn.OPEN).exists():
            return timezone.now() + WAIT
        call = Rehearsal(meeting)
        for pending in batch:
            call.play(cue := Cue(pending.speaker, pending.text, pending.start, pending.finish))
            if cue.is_chat:
                break
        meeting.pending_cues.filter(pk__lte=pending.pk).delete()
    return timezone.now()


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.provider == PROVIDER and meeting.state != State.LIVE:
        meeting.pending_cues.all().delete()
