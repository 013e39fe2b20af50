"""A POST repeated with the same `Idempotency-Key` gets the first answer again, and acts once."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from willow.api.auth import caller
from willow.errors import Conflict, Refusal
from willow.models import KeptResponse
from willow.net.http_server import large_calls, read_body, refusal_response
from willow.outbox.transactions import atomic
from willow.text import digest

KEPT_FOR = timedelta(hours=24)
AN_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def idempotent(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def once(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            body = read_body(request, large_calls.get(request.path_info, 0))
        except Refusal as refusal:
            return refusal_response(refusal)
        key = request.META.get("HTTP_IDEMPOTENCY_KEY")
        if request.method != "POST" or not key or not (member := caller(request)):
            return view(request, *args, **kwargs)

        kept = KeptResponse(key=digest(member.pk, key), request=digest(request.get_full_path(), body))
        if getattr(view, "calls_out", False):
            if earlier := KeptResponse.objects.filter(key=kept.key).first():
                return _repeat(earlier, kept.request)
            if (response := view(request, *args, **kwargs)).status_code < 400:
                with suppress(IntegrityError):
                    _keep(kept, request, response)
            return response

        # One transaction with the action: a twin request waits on the row, and a crash leaves neither.
        with atomic():
            stored, first = KeptResponse.objects.get_or_create(key=kept.key, defaults={"request": kept.request})
            if not first:
                return _repeat(stored, kept.request)
            if (response := view(request, *args, **kwargs)).status_code < 400:
                _keep(stored, request, response)
            else:
                transaction.set_rollback(True)
            return response

    return once


def calls_out(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """For ninja's `decorate_view`, on a POST that waits for another server and so can have no transaction around it.

    Two that arrive together may both run, which must do no harm.
    """

    @wraps(view)
    def marked(*args: Any, **kwargs: Any) -> HttpResponse:
        return view(*args, **kwargs)

    vars(marked)["calls_out"] = True
    return marked


def _repeat(kept: KeptResponse, asked: str) -> HttpResponse:
    if kept.request != asked:
        return refusal_response(Conflict("This Idempotency-Key was used for a different request."))
    return HttpResponse(kept.body, "application/json", kept.status)


def _keep(kept: KeptResponse, request: HttpRequest, response: HttpResponse) -> None:
    kept.status, kept.body = response.status_code, response.content.decode()
    named = AN_ID.search(request.path + kept.body)
    kept.subject = named[0] if named else ""
    kept.save()


def erase_responses(subject: str, **_: object) -> None:
    """The key stays, so that a late repeat still does nothing."""
    gone = '{"detail":"This request was carried out, and what it was about has since been erased."}'
    KeptResponse.objects.filter(subject=subject).update(status=404, body=gone)


def forget_old_responses() -> None:
    KeptResponse.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
