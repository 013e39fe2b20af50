import uuid

from django.db import models
from django.utils import timezone

from agents.models import Agent, Turn
from agents.tools.models import Call, ConnectedTool
from meetings.models import Meeting
from willow.orgs.models import Member
from willow.outbox.jobs import job

TURN_KIND = "meeting_step"

# Its work is in running.py.
run_job = job("meetings.tend_steps", queue="turns", max_pause=30)


class Step(models.Model):
    """Something that a member wants done after each meeting that they bring, of one template or one series."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="steps")
    template = models.CharField(max_length=60, blank=True)
    series = models.CharField(max_length=64, blank=True)
    # With `series`.
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    text = models.TextField()
    # They run unasked in this step. One that is connected anew, perhaps to another server, is another row.
    allowed = models.ManyToManyField(ConnectedTool, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)


class RunState(models.TextChoices):
    HELD = "held"  # as the notes are
    WORKING = "working"
    ASKING = "asking"
    DECIDED = "decided"
    DONE = "done"


class Run(models.Model):
    """A meeting's steps. There is one for a meeting, ever, so writing its notes again repeats nothing."""

    meeting = models.OneToOneField(Meeting, models.CASCADE, primary_key=True, related_name="+")
    state = models.CharField(max_length=10, choices=RunState.choices, default=RunState.HELD)
    # Of its approval.
    expires_at = models.DateTimeField(null=True)

    @property
    def turns(self) -> models.QuerySet[Turn]:
        return Turn.objects.filter(subject=str(self.meeting_id), kind=TURN_KIND).order_by("pk")

    @property
    def is_asking(self) -> bool:
        return self.state == RunState.ASKING and self.expires_at is not None and timezone.now() < self.expires_at

    def wake(self) -> None:
        run_job.enqueue(self.pk, owner=self.meeting.organization_id)


class Change(models.Model):
    """A step's call that is held for the run's one approval."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="changes")
    call = models.OneToOneField(Call, models.CASCADE, related_name="+")
    allowed = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]
