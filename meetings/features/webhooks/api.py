from datetime import datetime
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, ConfigDict, Field

from agents.actions import Rotation
from meetings.features.webhooks import endpoints
from meetings.features.webhooks.models import Event, Outcome
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page

router = Router(tags=["webhooks"])


class EndpointOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID
    url: str
    events: list[Event]


class NewEndpointOut(EndpointOut):
    secret: str = Field(description="Signs each event, as Standard Webhooks. It is shown only now.")


class NewSecretOut(NewEndpointOut):
    old_secret_until: datetime


class Attempt(BaseModel):
    at: datetime
    status: int | None
    error: str | None


class DeliveryOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: UUID = Field(description="The `webhook-id` of each of its attempts")
    event: Event
    meeting_id: UUID
    state: Outcome
    attempts: list[Attempt]
    next_attempt_at: datetime | None


@router.post("/webhooks", response={201: NewEndpointOut})
def add_webhook(request: ApiRequest, body: endpoints.NewEndpoint) -> Status[NewEndpointOut]:
    """It hears of the meetings that you can see, and gets the summaries of those that you may read."""
    return Status(201, NewEndpointOut.model_validate(endpoints.add_endpoint(request.auth, body)))


@router.get("/webhooks", response=Page[EndpointOut])
def list_webhooks(request: ApiRequest, paging: Query[Paging]) -> Page[EndpointOut]:
    return page(request.auth.webhooks.all(), paging, EndpointOut.model_validate, "created_at")


@router.post("/webhooks/{webhook_id}/secret", response=NewSecretOut)
def rotate_webhook_secret(request: ApiRequest, webhook_id: UUID, body: Rotation) -> NewSecretOut:
    """Makes a new secret, which is shown once. Events carry both signatures until the overlap ends."""
    return NewSecretOut.model_validate(endpoints.rotate_secret(request.auth, webhook_id, body))


@router.delete("/webhooks/{webhook_id}", response={204: None})
def remove_webhook(request: ApiRequest, webhook_id: UUID) -> Status[None]:
    endpoints.remove_endpoint(request.auth, webhook_id)
    return Status(204, None)


@router.get("/webhooks/{webhook_id}/deliveries", response=Page[DeliveryOut])
def list_deliveries(request: ApiRequest, webhook_id: UUID, paging: Query[Paging]) -> Page[DeliveryOut]:
    """The last 30 days' events, the latest first, each with its attempts."""
    deliveries = endpoints.find_endpoint(request.auth, webhook_id).deliveries.all()
    return page(deliveries, paging, DeliveryOut.model_validate, "-created_at")


@router.post("/webhooks/{webhook_id}/deliveries/{delivery_id}/retry", response={204: None})
def retry_delivery(request: ApiRequest, webhook_id: UUID, delivery_id: UUID) -> Status[None]:
    endpoints.send_again(request.auth, webhook_id, delivery_id)
    return Status(204, None)
