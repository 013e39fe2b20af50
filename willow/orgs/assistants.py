"""The assistants that members connect by OAuth, and their tokens, of which only hashes are kept."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from willow.database.loading import load
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.keys import hashed
from willow.orgs.models import Assistant, AssistantToken, Member, TokenKind
from willow.outbox import rows
from willow.outbox.transactions import atomic

PREFIX = "wlo_"
LIFETIMES = {
    TokenKind.CODE: timedelta(minutes=5),
    TokenKind.ACCESS: timedelta(hours=1),
    TokenKind.REFRESH: timedelta(days=90),
}
# An assistant may refresh from two of its machines at once, or miss the answer and ask again.
REPEAT_WITHIN = timedelta(minutes=1)


def new_token() -> str:
    return PREFIX + secrets.token_urlsafe(32)


@atomic()
def allow(assistant: Assistant, code: str) -> None:
    assistant.save(force_insert=True)
    _keep(assistant, TokenKind.CODE, code)
    audit.record(assistant.member, "assistant.allowed", assistant.pk, host=assistant.host)


def find_token(token: str, client_id: str, *kinds: TokenKind) -> AssistantToken | None:
    """It may have been spent."""
    its_own = AssistantToken.objects.filter(assistant__client_id=client_id, assistant__member__is_active=True)
    found = its_own.filter(sha256=hashed(token), kind__in=kinds, expires_at__gt=timezone.now())
    return found.select_related("assistant__member").first()


@atomic()
def exchange(given: AssistantToken, access: str, refresh: str) -> bool:
    """Spends a code or a refresh token for these two. If it was spent before, two parties hold it, and both lose."""
    assistant, now = given.assistant, timezone.now()
    rows.lock(Assistant, assistant.pk)
    if not (current := assistant.tokens.filter(pk=given.pk).first()):
        return False
    if not current.spent_at:
        assistant.tokens.filter(kind=given.kind, spent_at=None).update(spent_at=now)
    elif given.kind == TokenKind.CODE or now > current.spent_at + REPEAT_WITHIN:
        disconnect(assistant, "assistant.token_reused")
        return False
    _keep(assistant, TokenKind.ACCESS, access)
    _keep(assistant, TokenKind.REFRESH, refresh)
    rows.update(assistant, renewed_at=now)
    return True


def _keep(assistant: Assistant, kind: TokenKind, token: str) -> None:
    assistant.tokens.create(kind=kind, sha256=hashed(token), expires_at=timezone.now() + LIFETIMES[kind])


def member_with_token(token: str) -> Member | None:
    allowed_it = """it.is_active AND it.id = (
        SELECT member_id FROM orgs_assistant JOIN orgs_assistanttoken ON assistant_id = orgs_assistant.id
        WHERE sha256 = %s AND kind = 'access' AND expires_at > %s)"""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return next(iter(load(Member, allowed_it, [hashed(token), now], ("organization",))), None)


def connected(member: Member) -> QuerySet[Assistant]:
    return member.assistants.exclude(renewed_at=None).order_by("-created_at")


def revoke(member: Member, assistant_id: UUID) -> None:
    if not (assistant := member.assistants.filter(pk=assistant_id).first()):
        raise NotFound("There is no such assistant.")
    disconnect(assistant, "assistant.revoked", member)


@atomic()
def disconnect(assistant: Assistant, action: str, actor: Member | None = None) -> None:
    rows.lock(Assistant, assistant.pk)
    audit.record_in(assistant.member.organization_id, actor, action, assistant.pk, host=assistant.host)
    assistant.delete()


@atomic()
def forget_expired() -> None:
    AssistantToken.objects.filter(expires_at__lt=timezone.now()).delete()
    Assistant.objects.filter(tokens=None).delete()
