from datetime import datetime, timedelta
from functools import cached_property

from django.db import models

from agents.models import Agent
from meetings.features.preparation.agenda import AgendaItem
from meetings.models import Meeting
from willow.orgs.models import Member
from willow.outbox.jobs import job

# Its work is in timekeeping.py.
timekeeping_job = job("meetings.keep_time", max_pause=30)


class Plan(models.Model):
    """What one bringer said of a meeting beforehand. If another takes the meeting over, none of it is theirs."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="plans", db_index=False)
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")
    # From its calendar event. What the bringer gives below comes first.
    event_ends_at = models.DateTimeField(null=True)
    event_people = models.JSONField(default=list)
    event_is_private = models.BooleanField(default=False)
    minutes = models.PositiveIntegerField(null=True)
    people = models.JSONField(default=list)
    series_name = models.CharField(max_length=100, blank=True)
    agenda = models.JSONField(default=list)
    keep_time = models.BooleanField(default=False)
    # The agenda's moments up to here have been dealt with.
    checked_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["meeting", "bringer"], name="one_plan_per_bringer")]

    @cached_property
    def items(self) -> list[AgendaItem]:
        return [AgendaItem.model_validate(each) for each in self.agenda]

    @property
    def ends_at(self) -> datetime | None:
        start, lengths = self.meeting.starts_at, [item.minutes for item in self.items]
        if self.minutes:
            return start + timedelta(minutes=self.minutes)
        if self.event_ends_at and self.event_ends_at > start:
            return self.event_ends_at
        return start + timedelta(minutes=sum(filter(None, lengths))) if lengths and all(lengths) else None


class OpenSeries(models.Model):
    """The bringer lets the rooms of this series ask what its earlier meetings decided and left open."""

    key = models.CharField(max_length=64)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent", "bringer"], name="one_opening_per_series")]
