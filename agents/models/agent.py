import uuid

from django.db import models
from django.utils import timezone

from willow.orgs.models import Member, Organization
from willow.secrets import EncryptedField


class Access(models.TextChoices):
    ORGANIZATION = "organization"
    RESTRICTED = "restricted"
    PERSONAL = "personal"


class Agent(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="agents")
    owner = models.ForeignKey(Member, models.PROTECT, related_name="owned_agents")
    # When it last passed to another owner; null while it has its first.
    handed_over_at = models.DateTimeField(null=True)
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=60, db_index=False)
    instructions = models.TextField(blank=True)
    platform = models.CharField(max_length=30)
    config = EncryptedField(default=dict)
    signing_secret = EncryptedField(default=str)
    # After a rotation, turns are signed with this one too, until its time.
    old_signing_secret = EncryptedField(null=True)
    old_signing_secret_until = models.DateTimeField(null=True)
    # Each change of where its turns go: when, by whom, and from where.
    moves = models.JSONField(default=list)
    memory = models.BooleanField(default=True)
    access = models.CharField(max_length=20, choices=Access.choices, default=Access.ORGANIZATION)
    # Who may use a restricted agent, besides its owner.
    members = models.ManyToManyField(Member, related_name="restricted_agents")
    # A deleted agent keeps its row, which its meetings name, and the settings that their receipts show.
    deleted = models.BooleanField(default=False, db_default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["organization", "slug"], condition=models.Q(deleted=False), name="one_agent_per_slug"
            )
        ]

    @property
    def signing_secrets(self) -> list[str]:
        overlapping = self.old_signing_secret_until and timezone.now() < self.old_signing_secret_until
        return [self.signing_secret, *([self.old_signing_secret] if overlapping and self.old_signing_secret else [])]


class Trigger(models.Model):
    """One way of reaching an agent."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="triggers", db_index=False)
    kind = models.CharField(max_length=20)
    settings = EncryptedField(default=dict)
    added_by = models.ForeignKey(Member, models.PROTECT, related_name="+")
    # What last broke, in plain words; empty while it works.
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "kind"], name="one_trigger_per_kind")]
