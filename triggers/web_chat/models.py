from django.db import models

from meetings.models import Meeting


class PendingCue(models.Model):
    """A line of a transcript file that a rehearsal has yet to play."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="pending_cues")
    speaker = models.CharField(max_length=200)
    text = models.TextField()
    start = models.FloatField()
    finish = models.FloatField()
