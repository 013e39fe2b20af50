"""What members can do with their webhooks."""

from operator import itemgetter
from typing import Any
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from agents.actions import Rotation, new_signing_secret
from meetings.features.webhooks.models import Endpoint, Event, Outcome
from meetings.features.webhooks.sending import deliver
from willow.errors import Conflict, NotFound
from willow.net.http_client import UserUrl
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.validation import Input

MAX_ENDPOINTS = 10


class NewEndpoint(Input):
    url: UserUrl = Field(title="Address", description="Each event is posted here.")
    events: list[Event] = Field(list(Event), min_length=1)


def add_endpoint(member: Member, new: NewEndpoint) -> Endpoint:
    with atomic():
        if member.webhooks.count() >= MAX_ENDPOINTS:
            raise Conflict(f"You have {MAX_ENDPOINTS} webhooks already. Remove one first.")
        secret = new_signing_secret()
        endpoint = member.webhooks.create(url=new.url, secret=secret, events=list(dict.fromkeys(new.events)))
        audit.record(member, "webhook.added", endpoint.pk)
    return endpoint


def find_endpoint(member: Member, endpoint_id: UUID) -> Endpoint:
    if endpoint := member.webhooks.filter(pk=endpoint_id).first():
        return endpoint
    raise NotFound("There is no such webhook.")


def last_attempt(endpoint: Endpoint) -> dict[str, Any] | None:
    """Among its latest deliveries, any of which may have been sent again."""
    latest = endpoint.deliveries.order_by("-created_at").values_list("attempts", flat=True)[:25]
    return max((attempts[-1] for attempts in latest if attempts), key=itemgetter("at"), default=None)


def rotate_secret(member: Member, endpoint_id: UUID, rotation: Rotation) -> Endpoint:
    with atomic():
        rows.lock(Endpoint, endpoint_id)
        endpoint = find_endpoint(member, endpoint_id)
        old = endpoint.secret if rotation.overlap_hours else None
        rows.update(endpoint, secret=new_signing_secret(), old_secret=old, old_secret_until=rotation.overlap_ends())
        audit.record(member, "webhook.secret_rotated", endpoint_id, overlap_hours=rotation.overlap_hours)
    return endpoint


def remove_endpoint(member: Member, endpoint_id: UUID) -> None:
    with atomic():
        find_endpoint(member, endpoint_id).delete()
        audit.record(member, "webhook.removed", endpoint_id)


def send_again(member: Member, endpoint_id: UUID, delivery_id: UUID) -> None:
    with atomic():
        delivery = find_endpoint(member, endpoint_id).deliveries.filter(pk=delivery_id)
        if not delivery.update(state=Outcome.PENDING, next_attempt_at=timezone.now()):
            raise NotFound("There is no such delivery.")
        deliver.enqueue(delivery_id, owner=member.organization_id)
