from django.db import models
from django.utils import timezone

from agents.models import Turn
from meetings.models import Meeting
from willow.orgs.models import ApiKey


class Attachment(models.Model):
    """One open stream. Its process keeps `seen_at` fresh, so a row left by a crash soon counts for nothing."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="attachments")
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    seen_at = models.DateTimeField(default=timezone.now)


class BridgeRequest(models.Model):
    """A turn that waits for a bridge's answer. The words stay in the turn."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="bridge_requests")
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    open = models.BooleanField(default=True)
    lapses_at = models.DateTimeField()
