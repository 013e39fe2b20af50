"""Links with which a member chooses a password. Each stops working once they have, or have signed in."""

from datetime import timedelta
from typing import Literal
from uuid import UUID

from django.conf import settings
from django.core.signing import BadSignature, TimestampSigner

from willow.orgs.models import Member

# An "invitation" passes through an admin's hands. A "password" link goes only to its owner, or to the server's shell.
Purpose = Literal["invitation", "password"]

FIRST_TIME = timedelta(days=7)
AGAIN = timedelta(hours=2)


def _signer(member: Member, purpose: Purpose) -> TimestampSigner:
    signed_in = member.last_login and int(member.last_login.timestamp())
    return TimestampSigner(sep=".", salt=f"willow.{purpose}:{member.password}:{signed_in}{member.seal}")


def link_for(member: Member, purpose: Purpose) -> str:
    return f"{settings.BASE_URL}/{purpose}/{_signer(member, purpose).sign(member.pk.hex)}"


def member_with(token: str, purpose: Purpose) -> Member | None:
    try:
        member = Member.objects.get(pk=UUID(token.partition(".")[0]), is_active=True)
        _signer(member, purpose).unsign(token, max_age=AGAIN if member.last_login else FIRST_TIME)
    except ValueError, Member.DoesNotExist, BadSignature:
        return None
    return member
