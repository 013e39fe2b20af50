import uuid

from django.db import models
from django.utils import timezone

from agents.models import Session
from willow.secrets import EncryptedField


class Conversation(models.Model):
    """A session's counterpart at a remote platform. The row stays until the platform's copy has been erased."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # Null once it is only waiting to be erased.
    session = models.ForeignKey(Session, models.SET_NULL, null=True, related_name="remote_conversations")
    platform = models.CharField(max_length=30)
    # Kept because erasing must still work after the agent has been changed or deleted.
    config = EncryptedField(default=dict)
    # A digest of all that is fixed when it is opened. A turn that differs in any of it needs another conversation.
    terms = models.CharField(max_length=32)
    # Whether the platform's own tools and memory are off in it.
    guarded = models.BooleanField()
    # What it exists for, such as a meeting.
    subject = models.CharField(max_length=64, blank=True, db_index=True)
    # Whether it serves one turn only, which starts from nothing.
    single_use = models.BooleanField()
    # The platform's own ids.
    remote = models.JSONField(default=dict)
    # The turn that it is working on, and the platform's notes on that run.
    turn_id = models.UUIDField(null=True)
    run = EncryptedField(default=dict)
    # What it has been told, so that nothing is sent twice: up to which turn and message, and which lines of context.
    told = models.JSONField(default=dict)
    used_at = models.DateTimeField(default=timezone.now)
    failing_since = models.DateTimeField(null=True)  # of erasing it

    def set(self, **fields: object) -> None:
        """Writes only these fields, since it may be given up at any moment."""
        Conversation.objects.filter(pk=self.pk).update(**fields)
        for field, value in fields.items():
            setattr(self, field, value)

    def note(self, **ids: object) -> None:
        self.set(remote={**self.remote, **ids})
