import uuid

from django.db import models
from django.utils import timezone

from meetings.models import Meeting
from willow.orgs.models import Organization


class Kind(models.TextChoices):
    PERSON = "person"  # their words go, from every meeting that had begun
    MEMBER = "member"  # their account goes


class PrivacyRequest(models.Model):
    """It is kept for good, so that nothing comes back, and so it holds no name."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    # Keyed digests of a person's names, and marks of labels in single meetings, with spaces between; or a member's id.
    keys = models.TextField()
    # The admin's own, such as a ticket's number.
    reference = models.CharField(max_length=100, blank=True)
    at = models.DateTimeField(default=timezone.now)
    # Every meeting that held the person then has its Trace.
    searched = models.BooleanField(default=False)
    # It was made after the backup that this database came from.
    restored = models.BooleanField(default=False)
    done_at = models.DateTimeField(null=True)


class Trace(models.Model):
    """The person was in this meeting."""

    request = models.ForeignKey(PrivacyRequest, models.CASCADE, related_name="traces", db_index=False)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="+")
    # Digests of what else they were called in it, such as "Speaker 2" before the bringer named them.
    aliases = models.JSONField(default=list)
    spoke = models.BooleanField(default=False)
    # What was drawn from their words is gone. Whatever is written later never saw them.
    cleared = models.BooleanField(default=False)
    told = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["request", "meeting"], name="one_trace_per_meeting")]
