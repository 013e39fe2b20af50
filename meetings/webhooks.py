import re
from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from meetings.bots import events, unstored
from meetings.features.trial_call import shapes
from meetings.models import Bot
from meetings.providers.base import BadSignature, Status, providers
from meetings.providers.fields import METADATA_KEY
from willow.database import disk
from willow.errors import Refusal
from willow.models import Mark
from willow.net.http_server import json_response, refusal_response

BOT_ID = re.compile(rf'"{METADATA_KEY}":\s*"([0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}})"'.encode())


@csrf_exempt
@require_POST
def provider_webhook(request: HttpRequest, provider_name: str) -> HttpResponse:
    """Verifies, stores and returns. An event of an unknown kind gets 200 too, or the provider would stop sending."""
    try:
        provider = providers[provider_name]
        event = provider.read_webhook(request)
    except Refusal as refusal:
        # For `willow doctor`. Anyone can send these, but only the provider knows a bot's id.
        named = isinstance(refusal, BadSignature) and _named_bot(request)
        if named and Bot.objects.filter(pk=named).exists():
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
    if bot_id := _named_bot(request):
        shapes.keep(bot_id, request.body, event)
    return json_response({})


def _named_bot(request: HttpRequest) -> UUID | None:
    """From the raw body, so that it is known even of an event that Willow cannot read."""
    return UUID(named[1].decode()) if (named := BOT_ID.search(request.body)) else None
