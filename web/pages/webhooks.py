"""A member's outgoing webhooks, and how their deliveries went."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.actions import Rotation
from meetings.features.webhooks import endpoints
from meetings.features.webhooks.api import DeliveryOut
from meetings.features.webhooks.models import Event
from web.forms import Form
from web.once import show_once, shown_once
from web.views import PageRequest, done, paged


def webhooks(request: PageRequest) -> HttpResponse:
    form = Form(endpoints.NewEndpoint, request)
    form.offer("events", Event.choices)
    if form.submitted:
        with form:
            return show_once(request, endpoints.add_endpoint(request.user, form.cleaned()).secret, "webhooks")
    rows = [(each, endpoints.last_attempt(each)) for each in request.user.webhooks.order_by("created_at")]
    context = {"form": form, "secret": shown_once(request), "endpoints": rows}
    return render(request, "web/settings/webhooks.html", context, status=form.status)


def webhook(request: PageRequest, webhook_id: UUID) -> HttpResponse:
    endpoint = endpoints.find_endpoint(request.user, webhook_id)
    page = paged(request, endpoint.deliveries.order_by("-created_at"))
    context = {
        "endpoint": endpoint,
        "secret": shown_once(request),
        "page": page,
        "deliveries": list(map(DeliveryOut.model_validate, page)),
    }
    return render(request, "web/settings/webhook.html", context)


@require_POST
def rotate(request: PageRequest, webhook_id: UUID) -> HttpResponse:
    endpoint = endpoints.rotate_secret(request.user, webhook_id, Form(Rotation, request).cleaned())
    return show_once(request, endpoint.secret, "webhook", webhook_id)


@require_POST
def remove(request: PageRequest, webhook_id: UUID) -> HttpResponse:
    endpoints.remove_endpoint(request.user, webhook_id)
    return done(request, "Removed.", "webhooks")


@require_POST
def retry(request: PageRequest, webhook_id: UUID, delivery_id: UUID) -> HttpResponse:
    endpoints.send_again(request.user, webhook_id, delivery_id)
    return done(request, "Sending it again.", "webhook", webhook_id)


urlpatterns = [
    path("settings/webhooks", webhooks, name="webhooks"),
    path("settings/webhooks/<uuid:webhook_id>", webhook, name="webhook"),
    path("settings/webhooks/<uuid:webhook_id>/secret", rotate, name="rotate_webhook_secret"),
    path("settings/webhooks/<uuid:webhook_id>/remove", remove, name="remove_webhook"),
    path("settings/webhooks/<uuid:webhook_id>/<uuid:delivery_id>/retry", retry, name="retry_webhook"),
]
