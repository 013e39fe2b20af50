from functools import cached_property

from django.db import models

from agents.models import Turn
from meetings.models import Meeting
from meetings.summary.notes import ActionItem
from willow.orgs.models import Member


class ItemState(models.TextChoices):
    OPEN = "open"
    DONE = "done"
    DISMISSED = "dismissed"


class Item(models.Model):
    """An action item after its meeting. Everyone who may read the meeting sees the same state."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="action_items")
    # Its id in the meeting's notes, and a copy of it.
    point = models.PositiveIntegerField(default=0)
    content = models.JSONField()
    # To tell a member's own items by: their id if it was given to them, or else the owner's name in lower case.
    owner = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10, choices=ItemState.choices, default=ItemState.OPEN)
    changed_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # The latest turn in which the agent was asked to do it.
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, related_name="+")

    @cached_property
    def said(self) -> ActionItem:
        return ActionItem.model_validate(self.content)

    @property
    def url(self) -> str:
        line_id = self.said.evidence and self.said.evidence.line_id
        return self.meeting.page_url + (f"#line-{line_id}" if line_id else "")


class Listing(models.Model):
    """An item's place in one reader's list, so that a page of it is one stretch of an index. It grants nothing."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    # Copies of the item's.
    state = models.CharField(max_length=10)
    owner = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "member"], name="one_listing_per_reader")]
        indexes = [
            models.Index(fields=["member", "state", "item"]),
            models.Index(fields=["member", "state", "owner", "item"]),
        ]
