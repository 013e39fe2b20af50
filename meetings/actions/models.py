from functools import cached_property

from django.db import models

from agents.models import Turn
from meetings.models import Meeting
from meetings.summary.structure import ActionItem
from willow.orgs.models import Member


class ItemState(models.TextChoices):
    OPEN = "open"
    DONE = "done"
    DISMISSED = "dismissed"


class Item(models.Model):
    """An action item after its meeting. Everyone who may read the meeting sees the same state."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="action_items")
    content = models.JSONField()
    # The owner's name in lower case, to tell a member's own items by.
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
