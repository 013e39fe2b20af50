from django.db import models
from django.utils import timezone

from agents.models import Agent
from willow.secrets import EncryptedField


class Event(models.Model):
    """A post or a click that Slack has been told we have. Once handled it keeps only its key, to catch repeats."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    # A post's channel and timestamp. Slack's own event id differs between `message` and `app_mention`.
    key = models.CharField(max_length=150)
    # The events of one lane, such as a thread, are handled in order.
    lane = models.CharField(max_length=32, db_index=True)
    payload = EncryptedField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_slack_event_per_key")]
