import uuid
from collections.abc import Iterator
from datetime import datetime
from typing import ClassVar, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class Organization(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=100)
    meetings_beta = models.BooleanField(default=False)
    # The end of a month whose spending cap has been reached. It is kept here, where checking it costs no query.
    capped_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    def is_capped_at(self, moment: datetime) -> bool:
        return self.capped_until is not None and moment < self.capped_until


class Role(models.TextChoices):
    ADMIN = "admin"
    MEMBER = "member"


class Member(AbstractBaseUser):
    """A person. An address belongs to one organization, and is kept in lower case."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="members")
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=100, blank=True)
    role = models.CharField(max_length=10, choices=Role.choices, default=Role.MEMBER)
    time_zone = models.CharField(max_length=64, default="UTC")
    is_active = models.BooleanField(default=True)
    # Runs the installation: may add organizations and switch their betas.
    is_operator = models.BooleanField(default=False)
    # Part of what sessions and links are signed with, so that raising it ends them all.
    lockouts = models.PositiveIntegerField(default=0, db_default=0)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def display_name(self) -> str:
        return self.name or self.email

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def seal(self) -> str:
        return f":{self.lockouts}" if self.lockouts else ""

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.seal

    def get_session_auth_fallback_hash(self) -> Iterator[str]:
        return (each + self.seal for each in super().get_session_auth_fallback_hash())


class ApiKey(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=100, blank=True)
    # Only the hash is kept; the last characters let a member tell keys apart.
    sha256 = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(default=timezone.now)


class Assistant(models.Model):
    """A program, such as ChatGPT or Claude, that a member has allowed to read their meetings at /mcp."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    member = models.ForeignKey(Member, models.CASCADE, related_name="assistants")
    client_id = models.TextField()
    # Its own word. Only the address that the member was sent back to says who it is.
    name = models.CharField(max_length=100)
    redirect_uri = models.TextField()
    code_challenge = models.CharField(max_length=43)
    created_at = models.DateTimeField(default=timezone.now)
    # When it last fetched tokens, as it must every hour that it is in use. Null until it has.
    renewed_at = models.DateTimeField(null=True)

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).hostname or ""


class TokenKind(models.TextChoices):
    CODE = "code"
    ACCESS = "access"
    REFRESH = "refresh"


class AssistantToken(models.Model):
    assistant = models.ForeignKey(Assistant, models.CASCADE, related_name="tokens")
    kind = models.CharField(max_length=10, choices=TokenKind.choices)
    sha256 = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    # One that has been exchanged is kept until it expires, since its return shows that it was stolen.
    spent_at = models.DateTimeField(null=True)


class AuditEntry(models.Model):
    """Who did what to which object. It holds ids and setting names, never what was said."""

    organization = models.ForeignKey(Organization, models.CASCADE, related_name="+", db_index=False)
    actor = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=50)
    subject = models.CharField(max_length=100, db_index=True)
    detail = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["organization", "id"])]
