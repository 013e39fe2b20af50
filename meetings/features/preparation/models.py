from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db import models

from agents.models import Agent
from meetings.core.booking import own_start
from meetings.features.preparation.agenda import AgendaItem
from meetings.models import Meeting
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.jobs import job

# Its work is in timekeeping.py.
timekeeping_job = job("meetings.keep_time", max_pause=30)


class Timing(models.Model):
    FIELDS = ("agenda", "minutes", "keep_time")

    agenda = models.JSONField(default=list)
    minutes = models.PositiveIntegerField(null=True)
    keep_time = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def timing(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.FIELDS}

    def set_timing(self, timing: dict[str, Any]) -> None:
        for name, value in timing.items():
            setattr(self, name, value)


class Plan(Timing):
    """What one bringer said of a meeting beforehand. If another takes the meeting over, none of it is theirs."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="plans", db_index=False)
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")
    # From its calendar event. What the bringer gives below comes first.
    event_ends_at = models.DateTimeField(null=True)
    event_people = models.JSONField(default=list)
    event_is_private = models.BooleanField(default=False)
    # Its title was given when no room was told titles.
    hides_title = models.BooleanField(default=False)
    people = models.JSONField(default=list)
    series_name = models.CharField(max_length=100, blank=True)
    # Otherwise its series' timing counts.
    has_own_timing = models.BooleanField(default=False)
    # The agenda's moments up to here have been dealt with.
    checked_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["meeting", "bringer"], name="one_plan_per_bringer")]

    def save(self, **options: Any) -> None:
        rows.update(self.meeting, planned=True)
        super().save(**options)

    @cached_property
    def items(self) -> list[AgendaItem]:
        return [AgendaItem.model_validate(each) for each in self.agenda]

    @cached_property
    def starts_at(self) -> datetime:
        return own_start(self.meeting)

    @property
    def ends_at(self) -> datetime | None:
        lengths = [item.minutes for item in self.items]
        if self.minutes:
            return self.starts_at + timedelta(minutes=self.minutes)
        if self.event_ends_at and self.event_ends_at > self.starts_at:
            return self.event_ends_at
        return self.starts_at + timedelta(minutes=sum(filter(None, lengths))) if lengths and all(lengths) else None


class SeriesTiming(Timing):
    """For each meeting of the series that has none of its own."""

    key = models.CharField(max_length=64)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent", "bringer"], name="one_timing_per_series")]


class OpenSeries(models.Model):
    """The bringer lets the rooms of this series ask what its earlier meetings decided and left open."""

    key = models.CharField(max_length=64)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "agent", "bringer"], name="one_opening_per_series")]
