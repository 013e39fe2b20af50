from willow.orgs.models import AuditEntry, Member


def record(actor: Member, action: str, subject: object, **detail: object) -> None:
    """`action` reads like "agent.created"; `subject` is the id of what it was done to."""
    AuditEntry.objects.create(
        organization_id=actor.organization_id, actor=actor, action=action, subject=str(subject), detail=detail
    )
