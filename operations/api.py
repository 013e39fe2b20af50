from datetime import date, datetime
from typing import Annotated, Any

from django.utils import timezone
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from agents.access import find_agent
from agents.actions import Rotation
from operations import audit, failures, retention, signing, usage
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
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
    return Page(items=usage.usage_for(request.auth, query.first_day()))


@router.get("/retention", response=retention.Period)
def get_retention(request: ApiRequest) -> retention.Period:
    return retention.period_of(request.auth)


@router.put("/retention", response=retention.Period)
def set_retention(request: ApiRequest, body: retention.Period) -> retention.Period:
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
