"""Reading the audit log."""

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from willow.orgs.actions import require_admin
from willow.orgs.models import AuditEntry, Member
from willow.text import Text


class Search(BaseModel):
    action: Text = Field("", max_length=50, description="An action such as `meeting.deleted`, or a kind: `meeting`")
    actor: Text = Field("", max_length=254, description="A member's email address")
    subject: Text = Field("", max_length=100, description="The id of what it was done to")


def entries_for(member: Member, search: Search) -> QuerySet[AuditEntry]:
    require_admin(member)
    entries = AuditEntry.objects.filter(organization_id=member.organization_id).select_related("actor")
    if action := search.action.strip().lower():
        entries = entries.filter(Q(action=action) | Q(action__startswith=f"{action}."))
    if actor := search.actor.strip().lower():
        entries = entries.filter(actor__email=actor)
    if subject := search.subject.strip():
        entries = entries.filter(subject=subject)
    return entries.order_by("-pk")
