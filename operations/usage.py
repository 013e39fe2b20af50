"""What was used in a month, and about what it cost. Deleting a meeting does not change it."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Count, F, Q, QuerySet, Sum
from pydantic import BaseModel, Field

from agents.models import Agent
from agents.platforms.willow.models import Usage
from meetings.models import Meeting, Stage
from meetings.rehearsal.calls import PROVIDER as REHEARSAL
from meetings.text.services import Service
from operations.models import USUAL_HOUR_PRICE, Budget
from willow.errors import Forbidden
from willow.orgs.models import Member, Organization


class Amounts(BaseModel):
    meetings: int = Field(0, description="Those that were recorded, and ended in the month")
    minutes_recorded: float = Field(0, description="Less pauses")
    input_tokens: int = Field(0, description="Of Willow Agents; other platforms bill their own")
    cached_tokens: int = Field(0, description="Among the input tokens")
    output_tokens: int = 0
    unpriced_tokens: int = Field(0, description="Input and output whose price is not known, which `cost` leaves out")
    recording_cost: float = Field(0, description="The minutes, at the organization's `hour_price`")
    model_cost: float = Field(0, description="The tokens, at the vendor's list price when they were used")
    cost: float = Field(0, description="Both together: an estimate, in US dollars")


class Used(Amounts):
    organization_id: UUID
    organization: str


class Share(Amounts):
    id: UUID | None = Field(description="Of the agent or the member; null for one that is no longer known")
    name: str


class _Whose(NamedTuple):
    organization: UUID
    agent: UUID | None
    member: UUID | None


def bounds(month: date) -> tuple[datetime, datetime]:
    since = datetime(month.year, month.month, 1, tzinfo=UTC)
    return since, (since + timedelta(days=31)).replace(day=1)


class Ledger:
    """A month, read once. A meeting counts for its bringer, and a turn for the member whom it acted as."""

    def __init__(self, organizations: QuerySet[Organization], month: date) -> None:
        self.organizations = organizations
        self.entries = [*_recordings(organizations, *bounds(month)), *_turns(organizations, *bounds(month))]

    def by_organization(self) -> list[Used]:
        sums = self._sums("organization")
        return [
            Used(organization_id=each.pk, organization=each.name, **sums.get(each.pk, {}))
            for each in self.organizations.order_by("name")
        ]

    def by_agent(self, organization: Organization) -> list[Share]:
        agents = Agent.objects.filter(organization=organization).values_list("pk", "name", "deleted")
        names = {pk: name + " (deleted)" * deleted for pk, name, deleted in agents}
        return self._shares("agent", organization, names)

    def by_member(self, organization: Organization) -> list[Share]:
        members = organization.members.values_list("pk", "name", "email")
        return self._shares("member", organization, {pk: name or email for pk, name, email in members})

    def _shares(self, by: str, organization: Organization, names: dict[Any, str]) -> list[Share]:
        sums = self._sums(by, organization.pk)
        shares = (Share(id=pk, name=names.get(pk, "Unknown"), **amounts) for pk, amounts in sums.items())
        return sorted(shares, key=lambda each: (-each.cost, each.name))

    def _sums(self, by: str, only: UUID | None = None) -> dict[UUID | None, dict[str, Any]]:
        sums: dict[UUID | None, dict[str, float]] = defaultdict(lambda: defaultdict(int))
        for whose, amounts in self.entries:
            if only in (None, whose.organization):
                for name, amount in amounts.items():
                    sums[getattr(whose, by)][name] += amount or 0
        return {
            pk: {name: round(total, 1 if name == "minutes_recorded" else 6) for name, total in totals.items()}
            for pk, totals in sums.items()
        }


def ledger_for(member: Member, month: date) -> Ledger:
    """The operator sees every organization, and an admin their own."""
    if not (member.is_admin or member.is_operator):
        raise Forbidden("Only an admin can do that.")
    everyone = Organization.objects.all()
    return Ledger(everyone if member.is_operator else everyone.filter(pk=member.organization_id), month)


def usage(organizations: QuerySet[Organization], month: date) -> list[Used]:
    return Ledger(organizations, month).by_organization()


Entries = Iterator[tuple[_Whose, dict[str, float]]]


def _recordings(organizations: QuerySet[Organization], since: datetime, until: datetime) -> Entries:
    prices = dict(Budget.objects.filter(organization__in=organizations).values_list("pk", "hour_price"))
    meetings = Meeting.objects.filter(organization__in=organizations, ended_at__gte=since, ended_at__lt=until)
    recorded = meetings.filter(joined_at__lte=F("ended_at")).exclude(provider__in=(REHEARSAL, Service.IMPORTED))
    sums = recorded.values_list("organization_id", "agent_id", "bringer_id").annotate(
        count=Count("*"), length=Sum(F("ended_at") - F("joined_at")), paused=Sum("paused_seconds")
    )
    unresumed = _pauses_to_the_end(recorded)
    for organization_id, agent_id, member_id, count, length, paused in sums:
        minutes = max(length.total_seconds() - paused - unresumed[agent_id, member_id], 0) / 60
        cost = minutes / 60 * prices.get(organization_id, USUAL_HOUR_PRICE)
        amounts = {"meetings": count, "minutes_recorded": minutes, "recording_cost": cost, "cost": cost}
        yield _Whose(organization_id, agent_id, member_id), amounts


def _pauses_to_the_end(meetings: QuerySet[Meeting]) -> dict[tuple[UUID, UUID], float]:
    """In seconds, by agent and bringer. A meeting counts a pause only once its bot records again."""
    seconds: dict[tuple[UUID, UUID], float] = defaultdict(float)
    paused = meetings.filter(bots__paused_at__lt=F("ended_at"))
    columns = ("agent_id", "bringer_id", "ended_at", "bots__paused_at", "bots__stage", "bots__stage_at")
    for agent_id, member_id, ended_at, since, stage, stage_at in paused.values_list(*columns):
        until = min(ended_at, stage_at) if stage >= Stage.ENDED else ended_at  # another bot may have taken its place
        seconds[agent_id, member_id] += max((until - since).total_seconds(), 0)
    return seconds


def _turns(organizations: QuerySet[Organization], since: datetime, until: datetime) -> Entries:
    turns = Usage.objects.filter(organization__in=organizations, created_at__gte=since, created_at__lt=until)
    wanted = {name: Sum(name) for name in ("input_tokens", "cached_tokens", "output_tokens")} | {
        "unpriced_tokens": Sum(F("input_tokens") + F("output_tokens"), filter=Q(dollars=None)),
        "model_cost": Sum("dollars"),
    }
    sums = turns.values_list("organization_id", "agent_id", "member_id")
    for row in sums.annotate(**{f"all_{name}": total for name, total in wanted.items()}):
        amounts = dict(zip(wanted, row[3:], strict=True))
        yield _Whose(*row[:3]), amounts | {"cost": amounts["model_cost"]}
