"""Deletes an organization's meetings once they are older than its retention period."""

from datetime import datetime, timedelta
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from agents.erasure import erase_subject
from meetings.core import controls, lifecycle
from meetings.models import Meeting, State
from operations.models import Retention
from triggers.looped_meet.turn import asked_in_calls
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import AuditEntry, Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.validation import Input

BATCH = 50
# Time to notice a slip, such as 3 for 30, before anything is deleted.
GRACE = timedelta(hours=1)
OVER = (State.DONE, State.FAILED, State.CANCELLED)


class Keeping(Input):
    days: int | None = Field(
        None, ge=1, le=36_500, title="Days to keep a meeting", description="Leave it empty to keep meetings for good."
    )


def period_of(member: Member) -> Keeping:
    return Keeping(days=Retention.objects.filter(pk=member.organization_id).values_list("days", flat=True).first())


def refuse_if_expired(member: Member, ended_at: datetime, **_: object) -> None:
    """An import that is this old would vanish within the hour."""
    if (days := period_of(member).days) and ended_at < timezone.now() - timedelta(days=days):
        raise Conflict(f"It was held on {ended_at:%Y-%m-%d}, and your organization keeps meetings for {days:,} days.")


@atomic()
def set_period(actor: Member, period: Keeping) -> None:
    require_admin(actor)
    if period.days:
        chosen = {"days": period.days, "applies_from": timezone.now() + GRACE}
        Retention.objects.update_or_create(organization_id=actor.organization_id, defaults=chosen)
        expire_meetings.enqueue(actor.organization_id, at=timezone.now() + GRACE)
    else:
        Retention.objects.filter(pk=actor.organization_id).delete()
    audit.record(actor, "retention.changed", actor.organization_id, days=period.days)


@job("operations.expire_meetings")
def expire_meetings(organization_id: str) -> datetime | None:
    if not (retention := Retention.objects.filter(pk=UUID(organization_id)).first()):
        return None
    if timezone.now() < retention.applies_from:
        return retention.applies_from
    cutoff = timezone.now() - timedelta(days=retention.days)
    old = Meeting.objects.filter(organization_id=organization_id, state__in=OVER, deleted=False, ended_at__lt=cutoff)
    expired = list(old.values_list("pk", flat=True)[:BATCH])
    for meeting_id in expired:
        with atomic():
            controls.wipe(lifecycle.lock(meeting_id), "The organization's retention period ended.")
            AuditEntry.objects.create(
                organization_id=organization_id, action="meeting.expired", subject=str(meeting_id)
            )
    questions = list(asked_in_calls(UUID(organization_id), before=cutoff)[:BATCH])
    for subject in questions:
        with atomic():
            erase_subject(subject)
    return timezone.now() + timedelta(hours=0 if BATCH in (len(expired), len(questions)) else 1)
