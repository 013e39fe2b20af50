"""A POST repeated with the same `Idempotency-Key` gets the first answer again, and acts once."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from willow.api.auth import caller
from willow.errors import Conflict, Refusal
from willow.http import read_body, refusal_response
from willow.models import KeptResponse
from willow.text import digest

KEPT_FOR = timedelta(hours=24)
AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def idempotent(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            body = read_body(request)
        except Refusal as refusal:
            return refusal_response(refusal)
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if request.method != "POST" or not key or not (member := caller(request)):
            return view(request, *args, **kwargs)

        asked = digest(request.path, body)
        # One transaction with the action: a twin request waits on the row, and a crash leaves neither.
        with transaction.atomic():
            kept, first = KeptResponse.objects.get_or_create(key=digest(member.pk, key), defaults={"request": asked})
            if kept.request != asked:
                return refusal_response(Conflict("This Idempotency-Key was used for a different request."))
            if not first:
                return HttpResponse(kept.body, "application/json", kept.status)
            response = view(request, *args, **kwargs)
            if response.status_code >= 400:
                transaction.set_rollback(True)
            else:
                kept.status, kept.body = response.status_code, response.content.decode()
                named = AN_ID.search(request.path + kept.body)
                kept.subject = named[0] if named else ""
                kept.save()
            return response

    return once


def erase_responses(subject: str, **_: object) -> None:
    """The key stays, so that a late repeat still does nothing."""
    gone = '{"detail":"This request was carried out, and what it was about has since been erased."}'
    KeptResponse.objects.filter(subject=subject).update(status=404, body=gone)


def forget_old_responses() -> None:
    KeptResponse.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
