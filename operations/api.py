from datetime import date, datetime
from typing import Annotated, Any

from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from agents.access import find_agent
from agents.actions import Rotation
from operations import audit, budget, failures, retention, signing, usage
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.orgs.actions import require_admin
from willow.orgs.models import AuditEntry
from willow.text import Text
from willow.validation import Input

router = Router(tags=["operations"])


class EntryOut(BaseModel):
    id: int
    at: datetime
    actor: str | None = Field(description="A member's email address; null for Willow itself")
    action: str
    subject: str
    detail: dict[str, Any]


class Month(BaseModel):
    month: Annotated[str, Field(pattern=r"^2[0-9]{3}-(0[1-9]|1[0-2])$")] | None = Field(
        None, description="Such as 2027-01, by UTC; this month unless given"
    )

    def first_day(self) -> date:
        return date.fromisoformat(f"{self.month}-01") if self.month else timezone.now().date().replace(day=1)


class BudgetOut(budget.Terms):
    reached: bool = Field(description="Whether the cap is holding back new calls")


class Work(Input):
    key: Text = Field(max_length=300)


class SecretOut(BaseModel):
    signing_secret: str
    old_secret_until: datetime | None


def _show(entry: AuditEntry) -> EntryOut:
    actor = entry.actor.email if entry.actor else None
    return EntryOut(
        id=entry.pk, at=entry.at, actor=actor, action=entry.action, subject=entry.subject, detail=entry.detail
    )


@router.get("/audit", response=Page[EntryOut])
def list_audit_entries(request: ApiRequest, paging: Query[Paging], search: Query[audit.Search]) -> Page[EntryOut]:
    """For admins. The latest first."""
    return page(audit.entries_for(request.auth, search), paging, _show, "-pk")


@router.get("/usage", response=Page[usage.Used])
def get_usage(request: ApiRequest, query: Query[Month]) -> Page[usage.Used]:
    """An admin gets their organization's, and the operator every organization's."""
    return Page(items=usage.ledger_for(request.auth, query.first_day()).by_organization())


@router.get("/usage/agents", response=Page[usage.Share])
def get_usage_by_agent(request: ApiRequest, query: Query[Month]) -> Page[usage.Share]:
    """For admins, of their own organization. The costliest first."""
    require_admin(request.auth)
    return Page(items=usage.ledger_for(request.auth, query.first_day()).by_agent(request.auth.organization))


@router.get("/usage/members", response=Page[usage.Share])
def get_usage_by_member(request: ApiRequest, query: Query[Month]) -> Page[usage.Share]:
    """For admins, of their own organization. The costliest first."""
    require_admin(request.auth)
    return Page(items=usage.ledger_for(request.auth, query.first_day()).by_member(request.auth.organization))


@router.get("/budget", response=BudgetOut)
def get_budget(request: ApiRequest) -> BudgetOut:
    reached = request.auth.organization.is_capped_at(timezone.now())
    return BudgetOut(**dict(budget.terms_of(request.auth)), reached=reached)


@router.put("/budget", response=budget.Terms)
def set_budget(request: ApiRequest, body: budget.Terms) -> budget.Terms:
    """Admins are warned at 80% of `monthly_cap`. Once it is reached, no new call is joined. Null is no cap."""
    budget.set_terms(request.auth, body)
    return body


@router.get("/retention", response=retention.Keeping)
def get_retention(request: ApiRequest) -> retention.Keeping:
    return retention.period_of(request.auth)


@router.put("/retention", response=retention.Keeping)
def set_retention(request: ApiRequest, body: retention.Keeping) -> retention.Keeping:
    """Starting an hour from now, meetings that ended more than `days` ago are deleted. Null keeps them."""
    retention.set_period(request.auth, body)
    return body


@router.get("/failures", response=Page[failures.Failure])
def list_failures(request: ApiRequest) -> Page[failures.Failure]:
    """Work whose last attempt failed. An admin gets their organization's, and the operator all."""
    return Page(items=failures.failures_for(request.auth))


@router.post("/failures/retry", response={204: None})
def retry_failure(request: ApiRequest, body: Work) -> Status[None]:
    failures.retry(request.auth, body.key)
    return Status(204, None)


@router.post("/agents/{slug}/signing-secret", response=SecretOut)
def rotate_signing_secret(request: ApiRequest, slug: str, body: Rotation) -> SecretOut:
    """Makes a new secret, which is shown once."""
    agent = find_agent(request.auth, slug)
    signing.rotate_signing_secret(request.auth, agent, body)
    return SecretOut(signing_secret=agent.signing_secret, old_secret_until=agent.old_signing_secret_until)
