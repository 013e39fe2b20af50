import uuid

from django.db import models
from django.utils import timezone

from agents.models import Agent, Session
from meetings.models import Request
from willow.outbox.jobs import job
from willow.secrets import EncryptedField

# Its work is in series.py.
invitation_job = job("calendar.tend_invitation", max_pause=60)


class Invitation(models.Model):
    """A member invited an agent to an event. That member is `session.member`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)  # a digest of the event's UID
    session = models.ForeignKey(Session, models.CASCADE, related_name="invitations")
    organizer = models.CharField(max_length=254, blank=True)
    # Links that a member gave or confirmed, the latest last; and digests of those that they were asked about.
    links = EncryptedField(default=list)
    asked = models.JSONField(default=list)
    # Digests of the refusals that the bringer has been told of, and that still stand.
    refused = models.JSONField(default=list)
    # The one occurrence of a series that is joined without being asked.
    first_slot = models.DateTimeField(null=True)
    # While every occurrence is joined.
    following_since = models.DateTimeField(null=True)
    # The bringer stopped the series, or its meetings were erased. Nothing is booked until they ask again.
    stopped = models.BooleanField(default=False)
    reminded = models.BooleanField(default=False)
    # When its last known meeting begins; the agent's calendar is watched until then.
    last_start = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_invitation_per_event")]

    def wake(self) -> None:
        invitation_job.enqueue(self.pk, owner=self.agent.organization_id)


class Version(models.Model):
    """The latest that one sender has said of an event, or of one occurrence.

    It can come before the invitation, as a cancellation that overtook it does. Only those from the bringer, the
    organizer and the agent's own calendar are ever read.
    """

    CALENDAR = "calendar"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=32)
    sender = models.CharField(max_length=254)
    slot = models.DateTimeField(null=True)
    event = EncryptedField()
    # To and Cc, less agents and rooms. Null unless a member sent it.
    copied = EncryptedField(null=True)
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["agent", "key"])]


class Held(models.Model):
    """What was last booked for one occurrence. The bringer may have moved or cancelled it since."""

    request = models.ForeignKey(Request, models.CASCADE, related_name="%(class)ss")
    start = models.DateTimeField()
    link = models.CharField(max_length=32)  # a digest
    # Someone called the agent off, so changes to the event must not bring it back.
    called_off = models.BooleanField(default=False)

    class Meta:
        abstract = True


class Booking(Held):
    invitation = models.ForeignKey(Invitation, models.CASCADE, related_name="bookings")
    slot = models.DateTimeField(null=True)
    # Its id in the agent's own calendar.
    remote_id = models.TextField(blank=True)
