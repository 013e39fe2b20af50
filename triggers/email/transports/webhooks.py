"""Mail in through a provider's webhook.

Anymail authenticates the request. The mail is then taken from it as bytes, since Anymail's own parsing has no limits
and keeps nothing that a signature could be checked against.
"""

import base64
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email.errors import CloseBoundaryNotFoundDefect
from email.parser import BytesParser
from typing import Any
from urllib.parse import parse_qsl

import orjson
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured, SuspiciousOperation
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.module_loading import import_string
from django.views.decorators.http import require_http_methods

from triggers.email import intake
from willow.errors import Forbidden, NotFound, Refusal
from willow.net.http_server import CutShort, Malformed, json_response, read_body, refusal_response, takes_up_to

# More than a provider's largest mail comes to once encoded, so that its sender can be told of Willow's own limit.
MAX_BODY_BYTES = 64 * 1024 * 1024
MAX_FIELDS = 200

type Form = dict[str, bytes]


@dataclass(frozen=True)
class InboundMail:
    raw: bytes
    sender: str | None  # the envelope's: empty for a bounce, None if the provider does not say
    recipients: list[str]
    spf_passed: bool = False  # only where the provider says so outside the mail


def _mailgun(body: bytes, form: Form) -> Iterator[InboundMail]:
    yield InboundMail(form["body-mime"], form["sender"].decode(), form["recipient"].decode().split(","))


def _sendgrid(body: bytes, form: Form) -> Iterator[InboundMail]:
    envelope = orjson.loads(form["envelope"])
    yield InboundMail(form["email"], envelope["from"], envelope["to"], form.get("SPF") == b"pass")


def _mandrill(body: bytes, form: Form) -> Iterator[InboundMail]:
    for event in orjson.loads(form["mandrill_events"]):
        yield InboundMail(event["msg"]["raw_msg"].encode(), None, [event["msg"]["email"]])


def _postmark(body: bytes, form: Form) -> Iterator[InboundMail]:
    event = orjson.loads(body)
    yield InboundMail(event["RawEmail"].encode(), None, [event["OriginalRecipient"]])


def _sparkpost(body: bytes, form: Form) -> Iterator[InboundMail]:
    for event in orjson.loads(body):
        if relayed := event["msys"].get("relay_message"):
            raw = _decoded(relayed["content"]["email_rfc822"], relayed["content"]["email_rfc822_is_base64"])
            yield InboundMail(raw, relayed.get("msg_from"), [relayed["rcpt_to"]])


def _postal(body: bytes, form: Form) -> Iterator[InboundMail]:
    event = orjson.loads(body)
    yield InboundMail(_decoded(event["message"], event.get("base64")), event.get("mail_from"), [event["rcpt_to"]])


def _mailersend(body: bytes, form: Form) -> Iterator[InboundMail]:
    data = orjson.loads(body)["data"]
    yield InboundMail(
        data["raw"].encode(), data["sender"]["email"], [each["email"] for each in data["recipients"]["rcptTo"]]
    )


PROVIDERS: dict[str, tuple[str, Callable[[bytes, Form], Iterator[InboundMail]]]] = {
    "mailersend": ("MailerSendInboundWebhookView", _mailersend),
    "mailgun": ("MailgunInboundWebhookView", _mailgun),
    "mandrill": ("MandrillCombinedWebhookView", _mandrill),
    "postal": ("PostalInboundWebhookView", _postal),
    "postmark": ("PostmarkInboundWebhookView", _postmark),
    "sendgrid": ("SendGridInboundWebhookView", _sendgrid),
    "sparkpost": ("SparkPostInboundWebhookView", _sparkpost),
}


def is_open() -> bool:
    """Always behind a password, since not every provider's signature covers the mail."""
    return bool(settings.ANYMAIL.get("WEBHOOK_SECRET"))


@takes_up_to(MAX_BODY_BYTES)
@require_http_methods(["HEAD", "POST"])
def receive(request: HttpRequest, provider: str) -> HttpResponse:
    try:
        if provider not in PROVIDERS or not is_open():
            raise NotFound("No mail is taken here.")
        for delivery in _deliveries(request, provider) if request.method == "POST" else ():
            sender = (delivery.sender or "") if delivery.spf_passed else ""
            for mailbox in intake.mailboxes_for(delivery.recipients) if delivery.sender not in ("", "<>") else ():
                intake.take(mailbox, hashlib.sha256(delivery.raw).hexdigest(), raw=delivery.raw, spf_passed_for=sender)
    except Refusal as refusal:
        return refusal_response(refusal)
    return json_response({"status": "ok"})


def _deliveries(request: HttpRequest, provider: str) -> list[InboundMail]:
    from anymail.webhooks.base import AnymailBasicAuthMixin

    view_name, read = PROVIDERS[provider]
    try:
        view = import_string(f"anymail.webhooks.{provider}.{view_name}")()
        AnymailBasicAuthMixin.validate_request(view, request)  # before a large body is parsed
        body = read_body(request, MAX_BODY_BYTES)
        form = _form(request, body)
        view.run_validators(request)
        return list(read(body, form))
    except ImproperlyConfigured:
        raise NotFound("This provider's signing key is not in EMAIL_ANYMAIL.") from None
    except SuspiciousOperation:
        raise Forbidden("The password or the signature is wrong.") from None
    except ValueError, LookupError, TypeError, AttributeError:
        raise Malformed("The request holds no raw mail. Switch raw MIME on at the provider.") from None


def _form(request: HttpRequest, body: bytes) -> Form:
    """Django's own parsing would turn the mail into text, and stop at one megabyte."""
    form: Form = {}
    if request.content_type == "multipart/form-data":
        whole = BytesParser().parsebytes(f"Content-Type: {request.META['CONTENT_TYPE']}\r\n\r\n".encode() + body)
        # A chunked request states no length, so only its last boundary shows that it is whole.
        if any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in whole.defects):
            raise CutShort
        parts: Any = whole.get_payload() if whole.is_multipart() else []
        form = {part.get_param("name", "", "content-disposition"): part.get_payload(decode=True) for part in parts}
    elif request.content_type == "application/x-www-form-urlencoded":
        pairs = parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1", max_num_fields=MAX_FIELDS)
        form = {name: value.encode("latin-1") for name, value in pairs}
    posted = QueryDict(mutable=True)
    for name, value in form.items():
        posted[name] = value.decode(errors="replace")
    request.POST = posted  # type: ignore[assignment]
    return form


def _decoded(text: str, is_base64: object) -> bytes:
    return base64.b64decode(text) if is_base64 else text.encode()
