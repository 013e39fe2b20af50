from datetime import datetime

from django.db import models
from django.utils import timezone

from willow.secrets import EncryptedField


class Mark(models.Model):
    """When something last happened, for facts about the whole installation."""

    name = models.CharField(primary_key=True, max_length=100)
    at = models.DateTimeField()

    @classmethod
    def last(cls, name: str) -> datetime | None:
        return cls.objects.filter(name=name).values_list("at", flat=True).first()

    @classmethod
    def touch(cls, name: str) -> None:
        mark = Mark(name=name, at=timezone.now())
        Mark.objects.bulk_create([mark], update_conflicts=True, update_fields=["at"], unique_fields=["name"])


class KeptResponse(models.Model):
    """The answer to an API call that carried an `Idempotency-Key`."""

    key = models.CharField(primary_key=True, max_length=32)
    request = models.CharField(max_length=32)
    status = models.PositiveSmallIntegerField(default=0)
    body = EncryptedField(default=str)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
