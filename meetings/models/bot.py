import uuid
from datetime import datetime

from django.db import models
from django.utils import timezone

from agents.models import Session
from meetings.models.meeting import Meeting, State
from willow.outbox import rows
from willow.outbox.jobs import job

FOR_GOOD = 1e9

# Its work is in bots/ordering.py.
bot_job = job("meetings.tend_bot", max_pause=30)


class Stage(models.IntegerChoices):
    """A bot only moves forward, whatever order its events come in."""

    NEW = 0
    BOOKED = 1
    JOINING = 2
    WAITING = 3
    ADMITTED = 4
    RECORDING = 5
    ENDED = 6


class Orders(models.TextChoices):
    """What Willow wants of a bot."""

    ATTEND = "attend"
    LEAVE = "leave"
    DISMISSED = "dismissed"  # it left because Willow told it to, and not because the call was over


class Collection(models.TextChoices):
    """How much Willow has stored of what the provider holds."""

    AWAITED = "awaited"
    TRANSCRIPT = "transcript"  # the final transcript, with more to come, such as the chat
    IMPROVING = "improving"  # all there is so far, while the audio is transcribed again
    ALL = "all"
    NO_TRANSCRIPT = "no_transcript"  # all there was; the live lines stand

    @classmethod
    def unfinished(cls) -> tuple[Collection, ...]:
        return cls.AWAITED, cls.TRANSCRIPT


class Bot(models.Model):
    """One attempt at the provider. Its id travels as the bot's metadata."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="bots")
    remote_id = models.CharField(max_length=100, blank=True, db_index=True)
    # Its name in the room, which renaming the agent does not change.
    name = models.CharField(max_length=100)
    notice = models.TextField(blank=True)
    chat_session = models.OneToOneField(Session, models.SET_NULL, null=True, related_name="bot")
    stage = models.PositiveSmallIntegerField(choices=Stage.choices, default=Stage.NEW)
    stage_at = models.DateTimeField(default=timezone.now)
    ending = models.CharField(max_length=30, blank=True)
    ending_code = models.CharField(max_length=100, blank=True)

    orders = models.CharField(max_length=10, choices=Orders.choices, default=Orders.ATTEND)
    farewell = models.CharField(max_length=300, blank=True)
    check_at = models.DateTimeField(null=True)
    leave_at = models.DateTimeField(null=True)  # someone objected, and it stays only in case they opt out

    # What Willow has done.
    order_key = models.UUIDField(default=uuid.uuid4)
    ordered_at = models.DateTimeField(null=True)  # set first, so from then on the provider may have a bot
    told_waiting = models.BooleanField(default=False)
    told_room_at = models.DateTimeField(null=True)  # of the recording, most recently
    untold_since = models.DateTimeField(null=True)  # a latecomer, or the whole room, has yet to be told
    warned_room = models.BooleanField(default=False)
    paused_at = models.DateTimeField(null=True)
    switching_since = models.DateTimeField(null=True)  # it was told to pause or resume, with no answer yet

    # What it heard.
    recording_since = models.DateTimeField(null=True)
    offset = models.FloatField(default=0)  # seconds from the meeting's first recording to this one
    alone_since = models.DateTimeField(null=True)
    unheard_until = models.DateTimeField(null=True)  # the end of an outage that it may have recorded through
    deaf = models.BooleanField(default=False)  # its events stopped reaching Willow
    read_until = models.DateTimeField(null=True)  # how far the provider's own record has been read during the call
    # Since when it is to keep nothing, whatever the provider goes on recording.
    stopped_at = models.DateTimeField(null=True)
    # The same as spans of the meeting, in seconds. The last is open while it is stopped.
    unwanted = models.JSONField(default=list)
    collection = models.CharField(max_length=20, choices=Collection.choices, default=Collection.AWAITED)
    announced_transcript = models.CharField(max_length=100, blank=True)  # the provider's id, from its webhook
    transcription_error = models.CharField(max_length=100, blank=True)  # the provider's code
    redone_transcript = models.CharField(max_length=100, blank=True)  # the provider's id for a second try
    recording_deleted_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["meeting"], condition=models.Q(stage=Stage.RECORDING), name="recording_bots"),
            models.Index(
                fields=["id"], condition=models.Q(stage=Stage.ENDED, recording_deleted_at=None), name="recordings_kept"
            ),
        ]

    @property
    def wanted(self) -> bool:
        return self.orders == Orders.ATTEND

    @property
    def collected(self) -> bool:
        return self.collection not in Collection.unfinished()

    @property
    def has_final_transcript(self) -> bool:
        return self.collection in (Collection.TRANSCRIPT, Collection.IMPROVING, Collection.ALL)

    def finish_collecting(self, *, improve: bool = False) -> None:
        whole = Collection.IMPROVING if improve else Collection.ALL
        self.set(collection=whole if self.has_final_transcript else Collection.NO_TRANSCRIPT)
        self.meeting.wake()

    def wake(self) -> None:
        """What follows a call has its own queue, so that joining, pausing and leaving never wait behind it."""
        queue = "endings" if self.stage == Stage.ENDED else "default"
        bot_job.enqueue(self.pk, queue=queue, owner=self.meeting.organization_id)

    def stop_hearing(self) -> None:
        if self.stopped_at or not self.meeting.joined_at:
            return
        now = timezone.now()
        # What is stored already was said before this, even if the provider's clock is ahead.
        heard = self.meeting.lines.aggregate(
            start=models.Max("start", default=-1), finish=models.Max("finish", default=0)
        )
        since = max(self._seconds_in(now), heard["start"] + 0.01, heard["finish"])
        self.set(stopped_at=now, unwanted=[*self.unwanted, (since, FOR_GOOD)])

    def hear_again(self) -> None:
        """Once the provider has paused by itself, or the pause is over."""
        if self.stopped_at and self.wanted and not self.leave_at:
            stopped_for = (timezone.now() - self.stopped_at).total_seconds()
            spans = [(start, start + stopped_for if end == FOR_GOOD else end) for start, end in self.unwanted]
            self.set(stopped_at=None, unwanted=spans)

    def disregard(self, since: datetime, until: datetime | None) -> None:
        """For a command that Willow acts on only some time after it was given."""
        if self.meeting.joined_at:
            end = self._seconds_in(until) if until else FOR_GOOD
            self.set(unwanted=[*self.unwanted, (self._seconds_in(since), end)])
            begin = self._seconds_in(since)
            joined_later = models.Q(grows_until__isnull=False, finish__gt=begin)
            self.meeting.lines.filter(models.Q(start__gte=begin) | joined_later, start__lt=end).delete()
            typed = self.meeting.chat.filter(from_agent=False, at__gt=since)
            (typed.filter(at__lt=until) if until else typed).update(private=True, sender="", text="", gist="")

    def was_stopped(self, moment: datetime) -> bool:
        second = self._seconds_in(moment)
        return bool(self.stopped_at and moment >= self.stopped_at) or any(a < second < b for a, b in self.unwanted)

    def is_unwanted(self, start: float, finish: float) -> bool:
        """Whether any of this stretch of the meeting is."""
        called_off = self.meeting.state == State.CANCELLED
        return called_off or any(start < end and (finish > since or start >= since) for since, end in self.unwanted)

    def _seconds_in(self, moment: datetime) -> float:
        return (moment - (self.meeting.joined_at or moment)).total_seconds()

    def set(self, **fields: object) -> None:
        """Writes only these fields, since events change the others at any moment."""
        rows.update(self, **fields)
