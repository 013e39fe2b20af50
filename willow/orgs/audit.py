from uuid import UUID

from willow.orgs.models import AuditEntry, Member
from willow.outbox import rows


def record(actor: Member, action: str, subject: object, **detail: object) -> None:
    """`action` reads like "agent.created"; `subject` is the id of what it was done to."""
    record_in(actor.organization_id, actor, action, subject, **detail)


def record_in(organization_id: UUID, actor: Member | None, action: str, subject: object, **detail: object) -> None:
    """For what an operator, or Willow itself, does to an organization that need not be the actor's."""
    rows.insert(
        AuditEntry(organization_id=organization_id, actor=actor, action=action, subject=str(subject), detail=detail)
    )
