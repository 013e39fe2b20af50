"""Work that is failing, whose it is, and trying it again."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import batched
from uuid import UUID

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db.models import Case, F, Model, QuerySet, UUIDField, When

from operations.naming import WORK, names_of
from willow.errors import Forbidden, NotFound
from willow.orgs import audit
from willow.orgs.models import Member, Organization
from willow.outbox.models import Job
from willow.outbox.transactions import atomic

CHUNK = 500
# A job's argument nearly always starts with a UUID, which says whose it is. These name a row another way.
NAMED_BY = {
    "agents.deliver_notice": ("agents.Notice", "id"),
    "email.send_copy": ("email.Copy", "id"),
    "email.watch_calendar": ("email.Mailbox", "id"),
    "email.watch_mailbox": ("email.Mailbox", "id"),
    "meetings.say_on_it": ("agents.Turn", "id"),
    "slack.handle_events": ("slack.Event", "lane"),
    "slack.post_released": ("agents.Message", "id"),
}
# For those of them that are about someone: the path from the row to an id that has a name, or to an address.
ABOUT = {
    "agents.deliver_notice": "member_id",
    "email.send_copy": "address",
    "email.watch_calendar": "agent_id",
    "email.watch_mailbox": "agent_id",
    "meetings.say_on_it": "subject",
    "slack.handle_events": "agent_id",
    "slack.post_released": "subject",
}


@dataclass(frozen=True)
class Failure:
    key: str
    task: str
    reason: str
    attempts: int
    next_attempt_at: datetime | None  # None once it has been given up
    organization_id: UUID | None  # None for the installation's own work


def failing_jobs() -> QuerySet[Job]:
    return Job.objects.filter(failures__gt=0)


def may_see(member: Member) -> bool:
    return member.is_admin or member.is_operator


def failures_for(member: Member, key: str | None = None) -> list[Failure]:
    """The operator sees every organization's, and an admin their own. The longest failing come first."""
    if not may_see(member):
        raise Forbidden("Only an admin can do that.")
    jobs = list((failing_jobs() if key is None else failing_jobs().filter(key=key)).order_by("-failures", "key"))
    owners = _owners([job.key for job in jobs])
    return [
        Failure(
            key=job.key,
            task=job.key.partition(":")[0],
            reason=f"Willow failed with {job.error}; its log has the details."
            if job.error.isidentifier()
            else job.error,
            attempts=job.failures,
            next_attempt_at=None if job.wake_at is None else datetime.fromtimestamp(job.due_at, UTC),
            organization_id=owners.get(job.key),
        )
        for job in jobs
        if member.is_operator or owners.get(job.key) == member.organization_id
    ]


def subjects_of(viewer: Member, failures: Sequence[Failure]) -> dict[str, str]:
    """The meeting, member or recipient that each is about, by key. The operator gets no other organization's."""
    about = {}
    for each in failures:
        if each.organization_id == viewer.organization_id:
            about[each.key] = argument = each.key.split(":")[1]
            if each.task in ABOUT:
                model, field = NAMED_BY[each.task]
                rows = apps.get_model(model).objects.filter(**{field: argument})
                about[each.key] = str(rows.values_list(ABOUT[each.task], flat=True).first())
    names = names_of(viewer, about.values(), WORK)
    return {key: names.get(value) or value * ("@" in value) for key, value in about.items()}


@atomic()
def retry(actor: Member, key: str) -> None:
    if not failures_for(actor, key):
        raise NotFound("That work is not failing.")
    now = time.time()
    # One that was given up starts its count again, or a single failure would end it.
    failures = Case(When(wake_at=None, then=1), default=F("failures"), output_field=Job._meta.get_field("failures"))
    Job.objects.filter(key=key).update(due_at=now, wake_at=now, failures=failures)
    audit.record(actor, "work.retried", key.split(":")[1], task=key.partition(":")[0])


def _owners(keys: list[str]) -> dict[str, UUID]:
    named: dict[tuple[str, str] | None, dict[str, str]] = defaultdict(dict)
    for key in keys:
        task, argument, *_ = key.split(":")
        named[NAMED_BY.get(task)][key] = argument
    owners: dict[str, UUID] = {}
    for column, arguments in named.items():
        places = [(apps.get_model(column[0]), column[1])] if column else _uuid_columns()
        found = dict(pair for model, field in places for pair in _look_up(model, field, set(arguments.values())))
        owners |= {key: found[argument] for key, argument in arguments.items() if argument in found}
    return owners


def _look_up(model: type[Model], name: str, arguments: Collection[str]) -> Iterator[tuple[str, UUID]]:
    field, values = model._meta.get_field(name), {}
    for argument in arguments:
        try:
            values[field.to_python(argument)] = argument  # type: ignore[union-attr]
        except ValidationError:
            continue
    wanted = list(values)
    for chunk in batched(wanted, CHUNK, strict=False):
        rows = model._base_manager.filter(**{f"{name}__in": chunk})
        yield from ((values[value], owner) for value, owner in rows.values_list(name, _paths()[model]))


@cache
def _paths() -> dict[type[Model], str]:
    """From each model to its organization's id, by the fewest foreign keys."""
    paths: dict[type[Model], str] = {Organization: "id"}
    while found := {
        model: f"{field.name}__{paths[field.related_model]}"
        for model in apps.get_models()
        if model not in paths
        # A key that is never null comes last, and so wins.
        for field in sorted(model._meta.concrete_fields, key=lambda field: not field.null)
        if field.related_model in paths
    }:
        paths |= found
    return paths


def _uuid_columns() -> list[tuple[type[Model], str]]:
    return [
        (model, field.name)
        for model in _paths()
        for field in model._meta.concrete_fields
        if isinstance(field, UUIDField) and field.unique
    ]
