import uuid
from email.utils import formataddr

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent, Session, Trigger
from meetings.models import Meeting
from willow.mail import for_header
from willow.orgs.models import Member, Organization
from willow.secrets import EncryptedField

TRIGGER = "email"


class Mailbox(models.Model):
    """The part of an Email trigger that has to be looked up, or that changes as mail comes."""

    trigger = models.OneToOneField(Trigger, models.CASCADE, related_name="mailbox")
    agent = models.OneToOneField(Agent, models.CASCADE, related_name="mailbox")
    # An account's whole address, or a name on this server's agent domain.
    name = models.CharField(max_length=254, unique=True)
    cursor = models.TextField(blank=True)
    # If the cursor expires, mail from this time on is listed again.
    read_since = models.DateTimeField(default=timezone.now)

    @property
    def address(self) -> str:
        return self.name if "@" in self.name else f"{self.name}@{settings.EMAIL_AGENT_DOMAIN}"

    @property
    def sender(self) -> str:
        return formataddr((for_header(self.agent.name), self.address))

    def report(self, part: str, problem: str) -> None:
        """Shows a problem in the agent's Email block. With none, clears that part's own."""
        triggers = Trigger.objects.filter(pk=self.trigger_id)
        if problem:
            triggers.update(problem=f"{part}: {problem}")
        elif self.trigger.problem.startswith(part):
            triggers.filter(problem__startswith=part).update(problem="")


class Incoming(models.Model):
    """A mail to one agent. Once it is dealt with, only what tells a repeat from a new mail is kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="incoming", db_index=False)
    key = models.CharField(max_length=32)  # a digest of the provider's id for this delivery
    # Where its way fetches it from, unless it came whole. Then `raw` holds it, in base64.
    source = models.JSONField(default=dict)
    raw = EncryptedField(null=True)
    # These two are the provider's own word, never a header's.
    dmarc_passed = models.BooleanField(default=False)
    spf_domain = models.CharField(max_length=254, blank=True, default="")
    pending = models.BooleanField(default=True)
    # The same for a replay of the mail; set once it has been acted on, or held.
    fingerprint = models.CharField(max_length=32, blank=True, db_index=True)
    # The member who was written to about a mail that could not be proved theirs.
    doubted = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    thread = models.ForeignKey("Thread", models.SET_NULL, null=True, related_name="held")
    received_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mailbox", "key"], name="one_incoming_per_delivery")]


class Thread(models.Model):
    """A mail thread. Each member in it has a session of their own, since each is answered alone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    subject = models.CharField(max_length=300, blank=True)
    sessions = models.ManyToManyField(Session, related_name="mail_threads")


class Letter(models.Model):
    """A Message-ID by which a reply finds its thread. It grants nothing."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="letters")
    key = models.CharField(max_length=32, db_index=True)
    # These two are set for a mail that came in.
    message_id = models.TextField(blank=True)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+", db_index=False)
    answered = models.BooleanField(default=False)  # it counts towards the sender's limit
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["member", "at"])]


class Copy(models.Model):
    """A meeting's notes for one person whom its invitation copied."""

    meeting = models.ForeignKey(Meeting, models.CASCADE, related_name="mail_copies", db_index=False)
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+")
    address = models.CharField(max_length=254)
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")  # null for an outsider
    # The outsider's name in the call, if their notes are cut to the time that they were in it.
    present_as = models.CharField(max_length=200, blank=True, default="")
    released_at = models.DateTimeField(null=True)
    settled = models.BooleanField(default=False)
    failed = models.BooleanField(default=False)
    # The bringer took this member's share back, and sending the notes again must not return it.
    taken_back = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["meeting", "address"], name="one_copy_per_address")]


class Policy(models.Model):
    organization = models.OneToOneField(Organization, models.CASCADE, primary_key=True, related_name="+")
    release_always = models.BooleanField(default=False)
