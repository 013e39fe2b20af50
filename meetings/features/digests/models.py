from django.db import models

from agents.models import Notice
from meetings.models import Meeting
from willow.orgs.models import Member


class Subscription(models.Model):
    """Which digests a member wants. With no row, all of them."""

    member = models.OneToOneField(Member, models.CASCADE, primary_key=True, related_name="+")
    briefs = models.BooleanField(default=True)
    reminders = models.BooleanField(default=True)
    reminded_at = models.DateTimeField(null=True)


class Source(models.Model):
    """A meeting that a digest quotes, and with which it is erased."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="+")
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="+")
