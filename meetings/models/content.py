from django.db import models

from meetings.models.bot import Bot
from meetings.models.meeting import Meeting


class Line(models.Model):
    """Something said aloud. Times are seconds from the start of recording."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="lines", db_index=False)
    # The same for a repeated event.
    fingerprint = models.CharField(max_length=32)
    speaker = models.CharField(max_length=200)
    text = models.TextField()
    start = models.FloatField()
    finish = models.FloatField()
    # For a line that began unfinished: until when, in Unix seconds, more words may join it.
    grows_until = models.FloatField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["meeting", "grows_until"], condition=models.Q(grows_until__isnull=False), name="growing"
            )
        ]
        constraints = [models.UniqueConstraint(fields=["meeting", "fingerprint"], name="one_line_per_event")]


class ChatLine(models.Model):
    """A chat message. Of a private one only the fingerprint is kept."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="chat", db_index=False)
    fingerprint = models.CharField(max_length=32)
    sender = models.CharField(max_length=200)
    text = models.TextField()
    at = models.DateTimeField()
    private = models.BooleanField(default=False)
    from_agent = models.BooleanField(default=False)
    # Of the agent's text, to know its echo; of a sender and their question, to know it when it is asked again.
    gist = models.CharField(max_length=32, blank=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["meeting", "fingerprint"], name="one_chat_line_per_event")]


class Presence(models.Model):
    """Someone came or went."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="presence")
    bot = models.ForeignKey(Bot, models.CASCADE, related_name="presence", db_index=False)
    participant = models.CharField(max_length=100)
    name = models.CharField(max_length=200)
    present = models.BooleanField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bot", "participant", "present", "at"], name="one_presence")]
