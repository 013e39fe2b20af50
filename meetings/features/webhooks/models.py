import uuid

from django.db import models
from django.utils import timezone

from meetings.models import Meeting
from willow.orgs.models import Member
from willow.secrets import EncryptedField


class Event(models.TextChoices):
    JOINED = "meeting.joined", "The agent joined a call"
    FAILED = "meeting.failed", "A meeting failed"
    SUMMARIZED = "meeting.summarized", "A summary is ready"


class Endpoint(models.Model):
    """An address that is told what its member could see through the API."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="webhooks")
    url = EncryptedField()  # such an address is often its own password
    secret = EncryptedField()
    old_secret = EncryptedField(null=True)
    old_secret_until = models.DateTimeField(null=True)
    events = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def secrets(self) -> list[str]:
        overlapping = self.old_secret_until and timezone.now() < self.old_secret_until
        return [self.secret, *([self.old_secret] if overlapping and self.old_secret else [])]


class Outcome(models.TextChoices):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Delivery(models.Model):
    """One event for one endpoint. Its body is written at each attempt and never stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    endpoint = models.ForeignKey(Endpoint, models.CASCADE, related_name="deliveries", db_index=False)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="webhook_deliveries")
    event = models.CharField(max_length=30)
    state = models.CharField(max_length=10, choices=Outcome.choices, default=Outcome.PENDING)
    # Each has `at`, the `status` if there was an answer, and the `error` if it failed.
    attempts = models.JSONField(default=list)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["endpoint", "meeting", "event"], name="one_delivery_per_event")]
