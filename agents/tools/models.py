import uuid
from typing import Any

import orjson
from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent, Turn
from willow.orgs.models import Member, Organization
from willow.secrets import EncryptedField


class Auth(models.TextChoices):
    SHARED = "shared", "One shared token, or none"
    TOKEN = "token", "Each member pastes their own token"
    OAUTH = "oauth", "Each member signs in (OAuth)"


class Connection(models.Model):
    """An MCP server that an organization uses."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="connections", db_index=False)
    slug = models.SlugField(max_length=20, db_index=False)
    name = models.CharField(max_length=100)
    url = EncryptedField()  # some servers take a key in it
    auth = models.CharField(max_length=10, choices=Auth.choices)
    token = EncryptedField(default=str)
    # Its authorization server and Willow's registration there; see `oauth.Registration`.
    oauth = EncryptedField(default=dict)
    # The revision of MCP agreed at the last listing, which spares each call a round trip.
    revision = models.CharField(max_length=20, blank=True)
    listed_at = models.DateTimeField(null=True)
    listed_by = models.ForeignKey(Member, models.SET_NULL, null=True, related_name="+")
    # Why its tools could not last be listed; empty while it works.
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organization", "slug"], name="one_connection_per_slug")]

    @property
    def page_url(self) -> str:
        return f"{settings.BASE_URL}/tools/{self.slug}"


class ConnectedTool(models.Model):
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tools", db_index=False)
    # What models call it, unique in the organization.
    name = models.CharField(max_length=64, db_index=True)
    remote_name = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    # As text, since PostgreSQL's JSON would reorder the arguments.
    schema_json = models.TextField()
    read_only = models.BooleanField()
    needs_approval = models.BooleanField()
    safe_for_meetings = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "name"], name="one_tool_per_name")]

    @property
    def schema(self) -> dict[str, Any]:
        return dict(orjson.loads(self.schema_json))


class Grant(models.Model):
    """Gives a connection's tools to an agent, to a member or, with neither, to every member."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="grants")
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, null=True, related_name="+")
    # The server's names for them; null for all, including any that it adds.
    tools = models.JSONField(null=True)


class Credential(models.Model):
    """A member's own way into a connection."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="credentials", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+")
    token = EncryptedField()
    refresh_token = EncryptedField(default=str)
    expires_at = models.DateTimeField(null=True)
    # Further OAuth scopes that the server has asked for.
    wanted_scope = models.TextField(blank=True)
    # Held by whoever is refreshing it: a refresh token may work only once.
    refreshing_until = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["connection", "member"], name="one_credential_per_member")]


class Call(models.Model):
    """A call that must not run twice: one that changes something, or that waits for approval."""

    turn = models.ForeignKey(Turn, models.CASCADE, related_name="calls", db_index=False)
    # The turn's deadline at the time, which tells its attempts apart.
    attempt = models.DateTimeField(null=True)
    name = models.CharField(max_length=64)
    # Null for one of Willow's own, and once the tool is gone.
    tool = models.ForeignKey(ConnectedTool, models.SET_NULL, null=True, related_name="+")
    arguments = EncryptedField()
    fingerprint = models.CharField(max_length=32)
    # Set before the server is called. With no result, the outcome is unknown.
    started = models.BooleanField(default=False)
    result = EncryptedField(null=True)
    failed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["turn", "fingerprint"], name="one_call_per_fingerprint")]


class ApprovalState(models.TextChoices):
    OPEN = "open"
    ALLOWED = "allowed"
    REFUSED = "refused"
    EXPIRED = "expired"


class Approval(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    call = models.OneToOneField(Call, models.CASCADE, related_name="approval")
    # The only one who sees it or can decide it.
    member = models.ForeignKey(Member, models.CASCADE, related_name="approvals")
    # Why it is asked for, as a sentence.
    reason = models.TextField()
    state = models.CharField(max_length=10, choices=ApprovalState.choices, default=ApprovalState.OPEN)
    # The tool was allowed for the rest of the meeting.
    for_meeting = models.BooleanField(default=False)
    # Everyone concerned has been told how it ended.
    settled = models.BooleanField(default=False)
    # The turn that was given the result.
    follow_up = models.ForeignKey(Turn, models.SET_NULL, null=True, related_name="+")
    expires_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def is_open(self) -> bool:
        return self.state == ApprovalState.OPEN and timezone.now() < self.expires_at

    @property
    def page_url(self) -> str:
        return f"{settings.BASE_URL}/approvals/{self.pk}"

    @property
    def notice_key(self) -> str:
        return f"approval:{self.pk}"


class Note(models.Model):
    """Something that one agent remembers for one member."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    member = models.ForeignKey(Member, models.CASCADE, related_name="memory")
    text = models.TextField()
    # The ids of the meetings whose words had entered its conversation, with spaces between.
    drawn_from = models.TextField(blank=True, default="")
    created_at = models.DateTimeField(default=timezone.now)
