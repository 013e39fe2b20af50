import uuid
from datetime import datetime

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent
from meetings.models import Meeting, Request, State
from triggers.calendar.models import Held
from willow.orgs.models import Member, Organization
from willow.outbox.jobs import job
from willow.secrets import EncryptedField

# Their work is in watching.py and reviewing.py.
watch_job = job("own_calendar.watch", max_pause=120)
review_job = job("own_calendar.review", max_pause=60)


class Rule(models.TextChoices):
    NONE = "none", "Only those that I switch on"
    ORGANIZED = "organized", "Meetings that I organize"
    EXTERNAL = "external", "Meetings with people from outside"
    INTERNAL = "internal", "Meetings with colleagues only"
    ALL = "all", "All meetings"


class Calendar(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="calendars", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    join = models.CharField(max_length=10, choices=Rule.choices)
    kind = models.CharField(max_length=10)
    # A digest of the account's id or the feed's address; and the account's address or the feed's host.
    account = models.CharField(max_length=32)
    name = models.CharField(max_length=254)
    # Tokens, or a feed's address. Only its source reads this and the cursor, which tells it whether anything changed.
    grant = EncryptedField()
    cursor = EncryptedField(default=dict)
    entries = EncryptedField(default=list)
    # When the entries' two weeks begin.
    listed_at = models.DateTimeField()
    failing_since = models.DateTimeField(null=True)
    # Why it has lapsed. Nothing is booked from it meanwhile.
    problem = models.TextField(blank=True)
    # Why an occurrence could not be booked, by its key.
    refused = models.JSONField(default=dict)
    connected_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "account"], name="one_calendar_per_account")]

    @property
    def page_url(self) -> str:
        return f"{settings.BASE_URL}/upcoming"

    def watch(self, at: datetime | None = None) -> None:
        watch_job.enqueue(self.pk, at=at, owner=self.member.organization_id)

    def review(self, at: datetime | None = None) -> None:
        review_job.enqueue(self.pk, at=at, owner=self.member.organization_id)


class Switch(models.Model):
    """What a member chose for one event or series, in whichever of their calendars it is."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="switches", db_index=False)
    event = models.CharField(max_length=32)
    # Null leaves it to the rule.
    on = models.BooleanField(null=True)
    # It was private when they switched it on.
    private = models.BooleanField(default=False)
    language = models.CharField(max_length=10, blank=True)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["member", "event"], name="one_switch_per_event")]


class Visit(Held):
    """An occurrence to which this calendar brings the agent."""

    calendar = models.ForeignKey(Calendar, models.CASCADE, related_name="visits", db_index=False)
    key = models.CharField(max_length=32, db_index=True)
    end = models.DateTimeField()
    # Digests of what the meeting was last told of its event.
    title = models.CharField(max_length=32)
    details = models.CharField(max_length=32)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["calendar", "key"], name="one_visit_per_occurrence")]


class Companion(models.Model):
    """An occurrence to which the agent was being brought already. It gives no right to that meeting."""

    calendar = models.ForeignKey(Calendar, models.CASCADE, related_name="companions", db_index=False)
    key = models.CharField(max_length=32)
    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="companions")
    # A digest of the occurrence's start and link when they last matched the meeting's, and since when they have not.
    seen = models.CharField(max_length=32)
    apart_since = models.DateTimeField(null=True)
    # The last thing that the member was told: who brings the agent, or that it was called off, which they may overrule.
    told = models.CharField(max_length=10, blank=True)
    # Once they have asked for the notes.
    request = models.ForeignKey(Request, models.SET_NULL, null=True, related_name="companions")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["calendar", "key"], name="one_companion_per_occurrence")]

    @property
    def is_called_off(self) -> bool:
        return self.meeting.state == State.CANCELLED and not self.meeting.joined_at


class Policy(models.Model):
    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="+")
    rules = models.JSONField()
