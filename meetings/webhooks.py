from functools import partial

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from meetings.bots import events, unstored
from meetings.features.trial_call import shapes
from meetings.providers.base import BadSignature, Status, providers
from willow.database import disk
from willow.errors import Refusal
from willow.models import Mark
from willow.net.http_server import json_response, refusal_response


@csrf_exempt
@require_POST
def provider_webhook(request: HttpRequest, provider_name: str) -> HttpResponse:
    """Verifies, stores and returns. An event of an unknown kind gets 200 too, or the provider would stop sending."""
    try:
        provider = providers[provider_name]
        event = provider.read_webhook(request)
    except Refusal as refusal:
        # For `willow doctor`, and once only, since anyone can send these.
        if isinstance(refusal, BadSignature) and not Mark.last(provider.mark("bad-signature")):
            Mark.touch(provider.mark("bad-signature"))
        return refusal_response(refusal)
    if event:
        try:
            disk.with_room(partial(events.receive, event))
        except disk.Full as full:
            unstored.on_refused(event)
            return refusal_response(full)
        unstored.on_stored(event)
        if isinstance(event.what, Status) and not Mark.last(provider.mark("status-webhooks")):
            Mark.touch(provider.mark("status-webhooks"))
    shapes.keep(request.body, event)
    return json_response({})
