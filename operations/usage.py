"""What each organization used in a month. Deleting a meeting does not change it."""

from datetime import UTC, date, datetime, timedelta
from uuid import UUID

from django.db.models import Count, F, QuerySet, Sum
from pydantic import BaseModel, Field

from agents.platforms.willow.models import Usage
from meetings.models import Meeting
from meetings.rehearsal.calls import PROVIDER as REHEARSAL
from meetings.text.services import Service
from willow.errors import Forbidden
from willow.orgs.models import Member, Organization


class Used(BaseModel):
    organization_id: UUID
    organization: str
    meetings: int = Field(0, description="Those that were recorded, and ended in the month")
    minutes_recorded: float = Field(0, description="Less pauses")
    input_tokens: int = Field(0, description="Of Willow Agents; other platforms bill their own")
    cached_tokens: int = Field(0, description="Among the input tokens")
    output_tokens: int = 0


def usage_for(member: Member, month: date) -> list[Used]:
    """The operator sees every organization, and an admin their own."""
    if not (member.is_admin or member.is_operator):
        raise Forbidden("Only an admin can do that.")
    everyone = Organization.objects.all()
    return usage(everyone if member.is_operator else everyone.filter(pk=member.organization_id), month)


def usage(organizations: QuerySet[Organization], month: date) -> list[Used]:
    since = datetime(month.year, month.month, 1, tzinfo=UTC)
    until = (since + timedelta(days=31)).replace(day=1)
    used = {each.pk: Used(organization_id=each.pk, organization=each.name) for each in organizations.order_by("name")}

    meetings = Meeting.objects.filter(organization__in=organizations, ended_at__gte=since, ended_at__lt=until)
    recorded = meetings.filter(joined_at__lte=F("ended_at")).exclude(provider__in=(REHEARSAL, Service.IMPORTED))
    by_owner = recorded.values("organization_id")
    for each in by_owner.annotate(n=Count("*"), length=Sum(F("ended_at") - F("joined_at")), off=Sum("paused_seconds")):
        if row := used.get(each["organization_id"]):
            row.meetings = each["n"]
            row.minutes_recorded = round(max(each["length"].total_seconds() - each["off"], 0) / 60, 1)

    turns = Usage.objects.filter(organization__in=organizations, created_at__gte=since, created_at__lt=until)
    sums = turns.values_list("organization_id").annotate(
        Sum("input_tokens"), Sum("cached_tokens"), Sum("output_tokens")
    )
    for organization_id, *tokens in sums:
        if row := used.get(organization_id):
            row.input_tokens, row.cached_tokens, row.output_tokens = tokens
    return list(used.values())
