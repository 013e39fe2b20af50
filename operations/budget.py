"""The monthly cap. A job watches the spending and marks the organization, so no booking or turn adds anything up."""

from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from pydantic import Field

from agents.messages import notify
from agents.models import Access, Agent
from meetings.core import lifecycle, limits
from meetings.models import Meeting, State
from operations import usage
from operations.models import USUAL_HOUR_PRICE, Budget
from triggers.calendar.models import Invitation
from triggers.own_calendar.models import Calendar
from triggers.own_calendar.reviewing import review_later
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member, Organization, Role
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.validation import Input

WARN_AT = 0.8
# However fast the money goes, admins have this long between the warning and the stop.
NOTICE = timedelta(hours=1)
EVERY = timedelta(minutes=5)
# A call that was booked earlier is called off only this close to its start, so raising the cap saves the rest.
CALL_OFF_WITHIN = timedelta(minutes=15)
EFFECT = "agents join no new calls and chat without their model. Calls under way go on, and get their notes."


class Terms(Input):
    monthly_cap: float | None = Field(
        None, ge=0.01, le=1e9, title="Monthly cap", description="In US dollars. Leave it empty for no cap."
    )
    hour_price: float = Field(
        USUAL_HOUR_PRICE,
        ge=0,
        le=1000,
        title="Price of a recorded hour",
        description="In US dollars, transcription included. Take it from your provider's bill.",
    )


def terms_of(member: Member) -> Terms:
    require_admin(member)
    stored = Budget.objects.filter(pk=member.organization_id).first()
    return Terms(monthly_cap=stored.monthly_cap, hour_price=stored.hour_price) if stored else Terms()


@atomic()
def set_terms(actor: Member, terms: Terms) -> None:
    """New terms lift a stop, so calendars and series book what they were refused. They are warned of anew."""
    if terms == terms_of(actor):
        return
    Budget.objects.update_or_create(organization_id=actor.organization_id, defaults=dict(terms, warned_at=None))
    Organization.objects.filter(pk=actor.organization_id).update(capped_until=None)
    review_later(Calendar.objects.filter(member__organization=actor.organization_id).exclude(refused={}))
    for invitation in Invitation.objects.filter(agent__organization=actor.organization_id).exclude(refused=[]):
        invitation.wake()
    cap = _dollars(terms.monthly_cap) if terms.monthly_cap else "none"
    audit.record(actor, "budget.changed", actor.organization_id, cap=cap, hour_price=_dollars(terms.hour_price))
    watch_spending.enqueue(actor.organization_id, owner=actor.organization_id)


@job("operations.watch_spending")
def watch_spending(organization_id: str) -> datetime | None:
    capped = Budget.objects.filter(pk=UUID(organization_id), monthly_cap__isnull=False)
    if not (before := capped.select_related("organization").first()):
        return None
    organization, now = before.organization, timezone.now()
    if not organization.is_capped_at(now):
        (used,) = usage.usage(Organization.objects.filter(pk=organization.pk), now.date())
        with atomic():
            # An admin who changed the terms meanwhile has asked for another run.
            if budget := capped.filter(hour_price=before.hour_price).select_for_update().first():
                _judge(budget, organization, used.cost, now)
    if organization.is_capped_at(now):
        _call_off_imminent(organization.pk, now)
    return now + EVERY


def _judge(budget: Budget, organization: Organization, spent: float, now: datetime) -> None:
    (since, until), cap = usage.bounds(now.date()), budget.monthly_cap or 0
    standing = f"{organization.name} has used about {_dollars(spent)} of its monthly cap of {_dollars(cap)}."
    if not budget.warned_at or budget.warned_at < since:
        if spent >= cap * WARN_AT:
            budget.warned_at = now
            budget.save(update_fields=["warned_at"])
            when = "Starting in an hour" if spent >= cap else "Once the cap is reached"
            _tell_admins(organization, f"{standing} {when}, {EFFECT}")
    elif spent >= cap and now >= budget.warned_at + NOTICE:
        organization.capped_until = until
        organization.save(update_fields=["capped_until"])
        audit.record_in(organization.pk, None, "budget.reached", organization.pk, cap=_dollars(cap))
        _tell_admins(organization, f"{standing} Until 1 {until:%B}, {EFFECT}")


def _tell_admins(organization: Organization, text: str) -> None:
    """A notice comes from an agent, and nothing is spent without one. A personal agent is its owner's secret."""
    agents = Agent.objects.filter(organization=organization).alias(personal=Q(access=Access.PERSONAL))
    if agent := agents.order_by("deleted", "personal", "created_at").first():
        for admin in organization.members.filter(role=Role.ADMIN, is_active=True):
            notify(admin, agent, f"{text} You can change the cap at {settings.BASE_URL}/settings/usage")


def _call_off_imminent(organization_id: UUID, now: datetime) -> None:
    booked = Meeting.objects.filter(organization_id=organization_id, state=State.SCHEDULED)
    for meeting_id in list(booked.filter(starts_at__lt=now + CALL_OFF_WITHIN).values_list("pk", flat=True)):
        with atomic():
            meeting = lifecycle.lock(meeting_id)
            if meeting.state == State.SCHEDULED and meeting.agent.organization.is_capped_at(meeting.starts_at):
                lifecycle.stop(meeting, limits.CAP_REACHED)


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}"
