from datetime import datetime
from functools import cache

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from willow.database.connection import execute
from willow.secrets import EncryptedField, keys


class Mark(models.Model):
    """When something last happened, for facts about the whole installation."""

    name = models.CharField(primary_key=True, max_length=100)
    at = models.DateTimeField()
    reached = models.BigIntegerField(db_default=0)  # how far it got, for something that goes through rows by id

    @classmethod
    def last(cls, name: str) -> datetime | None:
        return cls.objects.filter(name=name).values_list("at", flat=True).first()

    @classmethod
    def touch(cls, name: str) -> None:
        execute(
            "INSERT INTO willow_mark (name, at) VALUES (%s, %s) ON CONFLICT (name) DO UPDATE SET at = excluded.at",
            [name, timezone.now()],
        )


class Pepper(models.Model):
    """One row: a secret for hashes that are stored, which must not change when the secret key is rotated."""

    value = EncryptedField()


def pepper() -> str:
    return _pepper(keys())


@cache
def _pepper(secret_keys: tuple[str, ...]) -> str:
    first = salted_hmac("willow.pepper", "", secret_keys[0], algorithm="sha256").hexdigest()
    return Pepper.objects.values_list("value", flat=True).first() or first


class KeptResponse(models.Model):
    """The answer to an API call that carried an `Idempotency-Key`."""

    key = models.CharField(primary_key=True, max_length=32)
    request = models.CharField(max_length=32)
    # The id of what it is about. Erasing that erases the body.
    subject = models.CharField(max_length=36, blank=True, db_index=True)
    status = models.PositiveSmallIntegerField(default=0)
    body = EncryptedField(default=str)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)


class Setting(models.Model):
    """Something that the operator chose in the browser, for the whole installation."""

    name = models.CharField(primary_key=True, max_length=100)
    value = EncryptedField()
