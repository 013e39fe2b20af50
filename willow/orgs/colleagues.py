"""Which addresses are from outside."""

import re
from collections.abc import Iterable

from django.conf import settings

from willow.orgs.models import Member

# Sharing one of these with a member does not make somebody their colleague.
EVERYBODYS = re.compile(
    r"(gmail|googlemail|outlook|hotmail|live|msn|icloud|yahoo|aol|fastmail|gmx|yandex|proton|protonmail)(\.\w{2,3}){1,2}"
    r"|(me|mac|mail|qq|163|hey)\.com|web\.de|pm\.me"
)


def outsiders_among(addresses: Iterable[str], member: Member) -> set[str]:
    """A colleague is a member, or has an address at this member's own domain."""
    domains = (member.email.rpartition("@")[2], settings.EMAIL_AGENT_DOMAIN)
    ours = {each for each in domains if not EVERYBODYS.fullmatch(each)}
    if outsiders := {each for each in addresses if each.rpartition("@")[2] not in ours}:
        outsiders -= set(Member.objects.filter(organization_id=member.organization_id).values_list("email", flat=True))
    return outsiders
