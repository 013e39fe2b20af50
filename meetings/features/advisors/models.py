import uuid

from django.db import models
from django.utils import timezone

from agents.models import Session
from meetings.models import Meeting


class Advisor(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="advisors")
    # Its own, so that neither the room nor the bringer ever waits behind it. Its member is who armed it.
    session = models.OneToOneField(Session, models.CASCADE, related_name="+")
    role = models.CharField(max_length=20)
    name = models.CharField(max_length=60)
    instructions = models.TextField()
    read_until = models.BigIntegerField(default=0)  # a line's id
    read_at = models.DateTimeField(default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)


class Budget(models.Model):
    """What a meeting's advisors have used, including those since removed."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, primary_key=True, related_name="+")
    spent = models.PositiveIntegerField(default=0)
    # Why the latest reading gave nothing, in plain words; empty while they work.
    problem = models.TextField(blank=True)
    told = models.BooleanField(default=False)


class Card(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="cards")
    advisor = models.CharField(max_length=60)
    kind = models.CharField(max_length=20)
    text = models.TextField()
    why = models.TextField()
    posted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def label(self) -> str:
        return self.kind.replace("_", " ").capitalize()
