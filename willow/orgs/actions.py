"""What can be done to organizations and their members."""

import zoneinfo
from functools import cache
from typing import Annotated

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError
from django.dispatch import Signal
from pydantic import AfterValidator, Field

from willow.errors import Conflict, Forbidden
from willow.models import Mark
from willow.orgs import audit
from willow.orgs.models import Member, Organization, Role
from willow.outbox.transactions import atomic
from willow.text import Text, one_line
from willow.validation import Input

# Sent with `organization_id`, and `agent_id` if only one is concerned, inside the transaction that may take a right.
access_changed = Signal()

# What only an admin changes about a member.
RIGHTS = {"role", "is_active", "is_operator"}

time_zones = cache(zoneinfo.available_timezones)


def _email(address: str) -> str:
    try:
        validate_email(address)
    except ValidationError:
        raise ValueError("must be an email address") from None
    return address.lower()


def _time_zone(name: str) -> str:
    if name not in time_zones():
        raise ValueError("must be a time zone such as Europe/Berlin")
    return name


Email = Annotated[Text, Field(max_length=254), AfterValidator(_email)]
Name = Annotated[Text, Field(max_length=100), AfterValidator(one_line)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]


class NewOrganization(Input):
    name: Name = Field(min_length=1)
    admin: Email


class NewMember(Input):
    email: Email
    name: Name = ""
    role: Role = Role.MEMBER
    time_zone: TimeZone = "UTC"


class MemberChange(Input):
    name: Name | None = None
    time_zone: TimeZone | None = None
    role: Role | None = None
    is_active: bool | None = None
    is_operator: bool | None = None


class OrganizationChange(Input):
    name: Name = Field(min_length=1)


def require_admin(member: Member) -> None:
    if not member.is_admin:
        raise Forbidden("Only an admin can do that.")


def require_operator(member: Member) -> None:
    if not member.is_operator:
        raise Forbidden("Only the operator of this installation can do that.")


@atomic()
def create_organization(new: NewOrganization, operator: Member | None = None) -> Member:
    """Returns its admin. The first one in an installation is also its operator. None is the command line."""
    first = not Organization.objects.exists()
    organization = Organization.objects.create(name=new.name, meetings_beta=True)
    admin = _save_new(Member(organization=organization, email=new.admin, role=Role.ADMIN, is_operator=first))
    audit.record_in(organization.pk, admin if first else operator, "organization.created", organization.pk)
    return admin


@atomic()
def rename_organization(actor: Member, change: OrganizationChange) -> None:
    require_admin(actor)
    if change.name != (organization := actor.organization).name:
        audit.record(actor, "organization.renamed", organization.pk, before=organization.name, name=change.name)
        organization.name = change.name
        organization.save(update_fields=["name"])


@atomic()
def set_meetings_beta(organization: Organization, on: bool, operator: Member | None = None) -> None:
    organization.meetings_beta = on
    organization.save(update_fields=["meetings_beta"])
    audit.record_in(organization.pk, operator, "organization.beta_switched", organization.pk, on=on)
    access_changed.send(None, organization_id=organization.pk)


@atomic()
def add_member(actor: Member, new: NewMember) -> Member:
    require_admin(actor)
    member = _save_new(Member(organization=actor.organization, **new.model_dump()))
    audit.record(actor, "member.added", member.pk, role=member.role)
    return member


@atomic()
def change_member(actor: Member, member: Member, change: MemberChange) -> None:
    asked = change.model_dump(exclude_none=True)
    if actor != member or asked.keys() & RIGHTS:
        require_admin(actor)
    # Two admins who demote each other at once must not both succeed.
    Organization.objects.select_for_update(no_key=True).get(pk=member.organization_id)
    member.refresh_from_db(fields=[*MemberChange.model_fields, "lockouts"])
    was_operator = member.is_operator and member.is_active
    if not (fields := {field: value for field, value in asked.items() if value != getattr(member, field)}):
        return
    if "is_operator" in fields:
        require_operator(actor)
    for field, value in fields.items():
        setattr(member, field, value)
    if "is_active" in fields:  # on reactivating too, for a member who was deactivated by an earlier version
        member.lockouts += 1
        member.api_keys.all().delete()
        member.assistants.all().delete()
    if was_operator and not member.is_active:  # or any admin could give the installation back to them
        member.is_operator = False
    member.save(update_fields=[*fields, "lockouts", "is_operator"])
    if not member.organization.members.filter(role=Role.ADMIN, is_active=True).exists():
        raise Conflict("An organization needs an active admin. Make someone else an admin first.")
    if was_operator and fields.keys() & RIGHTS:
        Mark.touch("operators")  # a lock, since they may belong to different organizations
        if not Member.objects.filter(is_operator=True, is_active=True).exists():
            raise Conflict(f"{member.display_name} is the only operator, and must make someone else one first.")
    rights = {field: fields[field] for field in fields.keys() & RIGHTS}
    audit.record(actor, "member.changed", member.pk, fields=sorted(fields), **rights)
    access_changed.send(None, organization_id=member.organization_id)


def _save_new(member: Member) -> Member:
    member.set_unusable_password()
    try:
        member.save(force_insert=True)
    except IntegrityError:
        raise Conflict(f"{member.email} already has an account.") from None
    return member
