"""A deleted member keeps a row without name or address, which what they shared and the audit log point at."""

from django.db.models import QuerySet

from willow.errors import NotFound
from willow.orgs.models import Member, Organization

NAME, DOMAIN = "A deleted member", "@deleted.invalid"


def members_of(organization: Organization) -> QuerySet[Member]:
    """Active or not, but not deleted."""
    return organization.members.exclude(is_active=False, email__endswith=DOMAIN)


def find_member(viewer: Member, member_id: object) -> Member:
    if member := members_of(viewer.organization).filter(pk=member_id).first():  # type: ignore[misc]
        return member
    raise NotFound("There is no such member.")
