import hashlib
import secrets
from uuid import UUID

from willow.database.loading import load
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.models import ApiKey, Member


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def create_key(member: Member, name: str = "") -> str:
    key = f"wlw_{secrets.token_urlsafe(32)}"
    row = ApiKey.objects.create(member=member, name=name, sha256=hashed(key), ending=key[-4:])
    audit.record(member, "api_key.created", row.pk)
    return key


def member_with_key(key: str) -> Member | None:
    holds_it = "it.is_active AND it.id = (SELECT member_id FROM orgs_apikey WHERE sha256 = %s)"
    return next(iter(load(Member, holds_it, [hashed(key)], ("organization",))), None)


def find_key(key: str) -> ApiKey | None:
    """For a standing connection, which has to notice when its key is revoked."""
    return ApiKey.objects.select_related("member").filter(sha256=hashed(key), member__is_active=True).first()


def revoke_key(member: Member, key_id: UUID) -> None:
    if not member.api_keys.filter(pk=key_id).delete()[0]:
        raise NotFound("There is no such key.")
    audit.record(member, "api_key.revoked", key_id)
