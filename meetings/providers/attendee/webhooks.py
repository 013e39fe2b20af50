import base64
import hmac
import json

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare

from meetings.providers.attendee import payloads
from meetings.providers.base import BadSignature, BotEvent
from meetings.providers.fields import payload_of
from willow.net.http_server import Malformed, read_body


def keys() -> list[bytes]:
    """None at all unless every secret is sound."""
    try:
        found = [base64.b64decode(secret, validate=True) for secret in settings.ATTENDEE_WEBHOOK_SECRETS]
    except ValueError:
        return []
    return found if all(len(key) >= 16 for key in found) else []


def read_webhook(request: HttpRequest) -> BotEvent | None:
    payload = payload_of(read_body(request))
    try:
        # What is signed is not the body but this spelling of it, down to how Python's own `json` writes a float.
        signed = json.dumps(payload, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode(
            errors="surrogatepass"
        )
    except RecursionError:
        raise Malformed("The body is nested too deeply.") from None
    given = request.META.get("HTTP_X_WEBHOOK_SIGNATURE", "")
    if not any(constant_time_compare(given, base64.b64encode(hmac.digest(key, signed, "sha256"))) for key in keys()):
        raise BadSignature("The signature is missing, or made with a secret not in ATTENDEE_WEBHOOK_SECRET.")
    return payloads.event(payload)
