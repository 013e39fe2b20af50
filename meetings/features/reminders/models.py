from django.db import models
from django.utils import timezone

from meetings.features.action_items.models import Item
from willow.orgs.models import Member


class Reminder(models.Model):
    """Whose an action item is, and what they have been told of it. Days are in that member's time zone."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    # The bringer chose this member. Otherwise only a name points to them.
    given = models.BooleanField()
    due_on = models.DateField(null=True)
    told_on = models.DateField(null=True)
    declined = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["member", "told_on"]), models.Index(fields=["member", "due_on"])]
