from functools import cache

from django.conf import settings
from django.http import HttpRequest
from standardwebhooks import Webhook, WebhookVerificationError

from meetings.providers.base import BadSignature, BotEvent
from meetings.providers.fields import payload_of
from meetings.providers.recall import payloads
from willow.net.http_server import read_body

_verifier = cache(Webhook)


def secrets_are_sound() -> bool:
    try:
        return all(len(secret) > 16 and _verifier(secret) for secret in settings.RECALL_WEBHOOK_SECRETS)
    except ValueError:
        return False


def read_webhook(request: HttpRequest) -> BotEvent | None:
    body = read_body(request)
    # Older accounts' status webhooks carry the same headers under Svix's name.
    family = "WEBHOOK" if "HTTP_WEBHOOK_SIGNATURE" in request.META else "SVIX"
    headers = {
        f"webhook-{part}": request.META.get(f"HTTP_{family}_{part.upper()}", "")
        for part in ("id", "timestamp", "signature")
    }
    for secret in settings.RECALL_WEBHOOK_SECRETS:
        try:
            _verifier(secret).verify(body, headers, json_parse=False)
        except WebhookVerificationError, ValueError:
            continue
        return payloads.event(payload_of(body), headers["webhook-id"])
    raise BadSignature("The signature is missing, too old, or made with a secret not in RECALL_WEBHOOK_SECRET.")
