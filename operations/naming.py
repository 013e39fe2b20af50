"""What to call the things that the audit log, failing work and notices hold only the ids of."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from agents.models import Agent, Session
from agents.tools.models import Approval, Connection
from meetings.core import access
from meetings.features.webhooks.models import Delivery
from meetings.models import Bot, Team
from meetings.providers.rehearsal import RehearsalProvider
from meetings.text.services import Service
from willow.orgs.models import Member

# Given who is looking and some ids, it yields those that it knows in their organization, each with its name.
type Namer = Callable[[Member, list[UUID]], Iterable[tuple[UUID, str]]]


def _meetings(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    """A title is shown only to those who may read the meeting."""
    titles = dict(access.readable_meetings(viewer).filter(pk__in=ids).values_list("pk", "title"))
    meetings = access.visible_meetings(viewer).filter(pk__in=ids)
    shown = meetings.values_list("pk", "provider", "service", "starts_at", "bringer", "bringer__name", "bringer__email")
    for pk, provider, service, starts_at, bringer, name, email in shown:
        whose = "your" if bringer == viewer.pk else f"{name or email}'s"
        call = "rehearsal" if provider == RehearsalProvider.name else f"{Service(service).label} call"
        what = f"“{titles[pk]}”" if titles.get(pk) and call != "rehearsal" else f"{whose} {call}"
        yield pk, f"{what} of {_day(starts_at, viewer)}"


def _day(moment: datetime, viewer: Member) -> str:
    local = timezone.localtime(moment, viewer.zone)
    return f"{local.day} {local:%b, %H:%M}"


def _members(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    return ((each.pk, each.display_name) for each in viewer.organization.members.filter(pk__in=ids))


def _agents(viewer: Member, ids: list[UUID]) -> Iterable[tuple[UUID, str]]:
    return Agent.objects.filter(organization=viewer.organization_id, pk__in=ids).values_list("pk", "name")


def _teams(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    teams = Team.objects.filter(organization=viewer.organization_id, pk__in=ids)
    return ((pk, f"the team {name}") for pk, name in teams.values_list("pk", "name"))


def _connections(viewer: Member, ids: list[UUID]) -> Iterable[tuple[UUID, str]]:
    return Connection.objects.filter(organization=viewer.organization_id, pk__in=ids).values_list("pk", "name")


def _organization(viewer: Member, ids: list[UUID]) -> Iterable[tuple[UUID, str]]:
    return [(viewer.organization_id, viewer.organization.name)]


def _sessions(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    sessions = Session.objects.filter(agent__organization=viewer.organization_id, pk__in=ids)
    for pk, agent, name, email in sessions.values_list("pk", "agent__name", "member__name", "member__email"):
        yield pk, f"{name or email}'s conversation with {agent}"


def _bots(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    bots = dict(Bot.objects.filter(pk__in=ids).values_list("pk", "meeting_id"))
    meetings = dict(_meetings(viewer, list(bots.values())))
    return ((pk, meetings[meeting]) for pk, meeting in bots.items() if meeting in meetings)


def _approvals(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    approvals = Approval.objects.filter(member__organization=viewer.organization_id, pk__in=ids)
    for pk, tool, name, email in approvals.values_list("pk", "call__name", "member__name", "member__email"):
        yield pk, f"{name or email}'s approval of {tool}"


def _deliveries(viewer: Member, ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    deliveries = Delivery.objects.filter(meeting__organization=viewer.organization_id, pk__in=ids)
    for pk, name, email in deliveries.values_list("pk", "endpoint__member__name", "endpoint__member__email"):
        yield pk, f"{name or email}'s webhook"


MEETINGS: list[Namer] = [_meetings]
SUBJECTS: list[Namer] = [_meetings, _members, _teams, _agents, _connections, _organization, _sessions]
WORK: list[Namer] = [*SUBJECTS, _bots, _approvals, _deliveries]


def names_of(viewer: Member, ids: Iterable[object], namers: list[Namer]) -> dict[str, str]:
    """What is gone, is another organization's, or is no id at all is left out."""
    wanted: dict[UUID, str] = {}
    for each in map(str, ids):
        with suppress(ValueError):
            wanted[UUID(each)] = each
    return {wanted[pk]: name for namer in namers for pk, name in namer(viewer, list(wanted)) if pk in wanted}
