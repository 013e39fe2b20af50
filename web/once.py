"""Things that must happen once: a form that is sent twice, and a new secret that is shown."""

import time
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import redirect
from django.utils import timezone

from willow.database.connection import release_connection
from willow.errors import Conflict
from willow.models import KeptResponse
from willow.net import web_threads
from willow.outbox.transactions import atomic
from willow.text import digest

# Later than this, the same form from the same page is meant to be sent again.
REPEAT_WITHIN = timedelta(minutes=5)
WAIT_SECONDS = 40
CLAIM = "willow.claim"


def claim(request: HttpRequest) -> HttpResponse | None:
    """None if this request is the first. A repeat waits for it, and goes where it went.

    Each page's CSRF token is masked anew, so the token tells one page's form from the same form on a later page.
    """
    if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return None
    files = [(file.name, file.size) for _, sent in request.FILES.lists() for file in sent]
    key = digest(request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files)
    for _ in range(WAIT_SECONDS * 5):
        with atomic():
            KeptResponse.objects.filter(key=key, created_at__lt=timezone.now() - REPEAT_WITHIN).delete()
            first, is_new = KeptResponse.objects.get_or_create(key=key)
        if is_new:
            request.META[CLAIM] = key
            return None
        if first.status:
            messages.info(request, "That was sent twice, and done once.")
            return HttpResponseRedirect(first.body)
        release_connection()
        with web_threads.waiting():
            time.sleep(0.2)
    raise Conflict("This was sent already, and Willow is still at it. Look at the page again in a moment.")


def settle(request: HttpRequest, response: HttpResponse) -> None:
    """A form that did its work redirects. Any other may be sent again."""
    if key := request.META.get(CLAIM):
        claimed = KeptResponse.objects.filter(key=key)
        with atomic():
            if isinstance(response, HttpResponseRedirect):
                claimed.update(status=response.status_code, body=response.url)
            else:
                claimed.delete()


def show_once(request: HttpRequest, secret: object, to: str, *arguments: object) -> HttpResponse:
    """Goes to a page that takes the secret with `shown_once`, so that reloading it makes no other."""
    response = redirect(to, *arguments)
    with atomic():
        KeptResponse(key=digest(request.session.session_key, response["Location"]), body=secret).save()
    return response


def shown_once(request: HttpRequest) -> object:
    if not (kept := KeptResponse.objects.filter(key=digest(request.session.session_key, request.path)).first()):
        return None
    with atomic():
        kept.delete()
    return kept.body
