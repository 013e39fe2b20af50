import uuid
from datetime import datetime

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent, Session
from meetings.models.team import Team
from meetings.text.services import Service
from willow.orgs.models import Member, Organization
from willow.outbox.jobs import job
from willow.secrets import EncryptedField

# Its work is in bots/meeting_end.py.
meeting_job = job("meetings.tend_meeting", max_pause=30)


class State(models.TextChoices):
    SCHEDULED = "scheduled"
    JOINING = "joining"
    WAITING = "waiting"
    LIVE = "live"
    ENDED = "ended"  # the summary is being written
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Meeting(models.Model):
    """One agent in one call."""

    ARRIVED = (State.JOINING, State.WAITING, State.LIVE)
    OPEN = (State.SCHEDULED, *ARRIVED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="meetings", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="meetings", db_index=False)
    bringer = models.ForeignKey(Member, models.CASCADE, related_name="brought_meetings", db_index=False)
    # Members who were sent its notes or given them.
    readers = models.ManyToManyField(Member, related_name="shared_meetings")
    teams = models.ManyToManyField(Team, related_name="meetings")
    # Its bringer's standing choices are still to be applied.
    follows_choices = models.BooleanField(default=True, db_default=True)
    title = models.CharField(max_length=300, blank=True)
    # The same for each meeting of one recurring event; empty for any other.
    series = models.CharField(max_length=64, blank=True, db_index=True)
    service = models.CharField(max_length=20, choices=Service.choices, db_column="platform")
    url = EncryptedField()  # it holds the passcode
    room = models.CharField(max_length=32)
    provider = models.CharField(max_length=20)
    language = models.CharField(max_length=10)
    limit_minutes = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State.choices)
    reason = models.TextField(blank=True)
    starts_at = models.DateTimeField()
    # When recording began. The transcript's times count from here.
    joined_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    paused_until = models.DateTimeField(null=True)
    # The room gave the pause no end that Willow can time. Unless the bringer resumes, it leaves at `paused_until`.
    awaits_resuming = models.BooleanField(default=False)
    paused_seconds = models.FloatField(default=0)
    # It listens, and obeys commands, but answers nothing.
    muted = models.BooleanField(default=False)
    # Something acts on each line as it is heard. Without that, a line costs one insert and nothing more.
    followed = models.BooleanField(default=False)
    # Someone has given it a plan. Without one, an answer costs a query less.
    planned = models.BooleanField(default=False)
    # What the bringer has opened to the room. Their brief is not.
    room_brief = models.TextField(blank=True)
    # What the bringer told it during the call.
    instructions = models.TextField(blank=True)
    summary = models.TextField(blank=True)
    # The summary as a structure; null when a harness wrote plain text.
    notes = models.JSONField(null=True)
    # Points that are not in the notes. Only the bringer sees them.
    left_out = models.JSONField(default=list)
    # Their review rejected most of the notes, so only the bringer reads them until they send them.
    notes_held = models.BooleanField(default=False)
    # Empty leaves these to the series or the agent.
    template = models.CharField(max_length=60, blank=True)
    notes_language = models.CharField(max_length=40, blank=True)
    corrections = models.JSONField(default=list)
    # An erased meeting keeps its row, so that late events are dropped and its recording is still deleted.
    erased = models.BooleanField(default=False)
    deleted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            # Without statistics SQLite takes the index that matches most columns, so this one names the agent too.
            models.Index(fields=["room", "agent", "state"]),
            models.Index(fields=["agent", "state"]),
            models.Index(fields=["organization", "state", "starts_at"]),
            models.Index(fields=["organization", "starts_at"]),
            models.Index(fields=["organization", "ended_at"]),
            models.Index(fields=["bringer", "starts_at"]),
        ]

    @property
    def page_url(self) -> str:
        return f"{settings.BASE_URL}/meetings/{self.pk}"

    def wake(self, at: datetime | None = None) -> None:
        queue = "endings" if self.state == State.ENDED else "default"
        meeting_job.enqueue(self.pk, at=at, queue=queue, owner=self.organization_id)


class Request(models.Model):
    """One member's wish, from one session, for the agent to be in a call."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="requests", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="requests")
    session = models.ForeignKey(Session, models.CASCADE, related_name="requests")
    brief = models.TextField(blank=True)
    # The start that this member asked for; null for the meeting's own. A meeting starts at the earliest that stands.
    starts_at = models.DateTimeField(null=True)
    # One that no longer stands only ties the session to the meeting, for follow-up questions.
    standing = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["meeting", "member"])]


class Consent(models.Model):
    """The bringer agreed that a meeting may go where its agent was moved after it began."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="consents")
    destination = models.CharField(max_length=32, db_index=True)
    name = models.CharField(max_length=400)


class Audience(models.Model):
    """Who was in a channel when the bringer's summary was posted there. Each becomes a reader on opening its link."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="audiences", db_index=False)
    # The channel, and those who have yet to open it, by the ids that their own service gives them.
    place = models.CharField(max_length=100)
    people = models.JSONField(default=list)
    name = models.CharField(max_length=100)
    # The ids of the members who became readers through it.
    admitted = models.JSONField(default=list)
    # The row stays, so that sending the notes again does not open it again.
    taken_back = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["meeting", "place"], name="one_audience_per_place")]
