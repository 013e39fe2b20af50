import uuid

from django.db import models
from django.utils import timezone

from agents.models.agent import Agent
from willow.orgs.models import Member


class Session(models.Model):
    """One conversation with an agent, in one place."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions", db_index=False)
    # Who began it. Each turn names the member it acts as.
    member = models.ForeignKey(Member, models.CASCADE, related_name="sessions")
    key = models.CharField(max_length=300)
    trigger = models.CharField(max_length=20)
    # Where that trigger delivers; only the trigger reads it.
    place = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_session_per_key")]


class TurnState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"  # for a remote reply, holding no thread
    DONE = "done"
    FAILED = "failed"


class Turn(models.Model):
    UNDER_WAY = (TurnState.RUNNING, TurnState.WAITING)
    OPEN = (TurnState.QUEUED, *UNDER_WAY)

    public_id = models.UUIDField(default=uuid.uuid4, unique=True)
    session = models.ForeignKey(Session, models.CASCADE, related_name="turns", db_index=False)
    kind = models.CharField(max_length=30)
    # Whose tools and credentials it uses. In a meeting that is the bringer, whoever asked.
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    text = models.TextField()
    author_name = models.CharField(max_length=254)
    author_verified = models.BooleanField()
    # The id of what the turn is about, such as a meeting.
    subject = models.CharField(max_length=64, blank=True, db_index=True)
    data = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=TurnState.choices, default=TurnState.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    deadline = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["session", "state"])]

    @property
    def question(self) -> str:
        """What its author asked. The text of a turn that follows an approval also holds the tool's result."""
        return str(self.data.get("question", self.text))


class Reading(models.Model):
    """A turn has read untrusted, confidential text, such as a transcript. Erasing that erases the answer."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="readings", db_index=False)
    subject = models.CharField(max_length=64, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "subject"], name="one_reading_per_subject")]


class Role(models.TextChoices):
    USER = "user"
    AGENT = "agent"
    NOTICE = "notice"  # from Willow itself


class DeliveryState(models.TextChoices):
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"


class Content(models.Model):
    """What a message and a private notice have in common."""

    kind = models.CharField(max_length=20, default="text")
    text = models.TextField()
    # The same content as a structure, for places that can lay it out.
    data = models.JSONField(default=dict)
    buttons = models.JSONField(default=list)
    # A later one with the same key replaces this one.
    key = models.CharField(max_length=100, blank=True)
    replaced = models.BooleanField(default=False)
    subject = models.CharField(max_length=64, blank=True, db_index=True)
    # It holds what was said in a meeting, so its audience is checked at each sending.
    confidential = models.BooleanField(default=False)
    delivery = models.CharField(max_length=10, choices=DeliveryState.choices, default=DeliveryState.SENT)
    # The trigger's own record of how far a sending got.
    receipt = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Message(Content):
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    turn = models.ForeignKey(Turn, models.CASCADE, null=True, related_name="messages")
    role = models.CharField(max_length=10, choices=Role.choices)
    # Who wrote it, or whom it is for.
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    author_name = models.CharField(max_length=254, blank=True)

    class Meta:
        indexes = [models.Index(fields=["session", "id"])]


class Notice(Content):
    """Something for one member's eyes only. It stays in their inbox, however else it reaches them."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="notices", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    read_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["member", "id"])]
