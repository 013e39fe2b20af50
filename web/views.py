"""What pages have in common."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from willow.orgs.actions import time_zones
from willow.orgs.models import Member

PAGE_SIZE = 25
PAGES_AHEAD = 7

type View = Callable[..., HttpResponse]


class PageRequest(HttpRequest):
    """Every page needs a signed-in member, unless it is marked `login_not_required`."""

    user: Member


def done(request: HttpRequest, sentence: str, to: str, *arguments: object) -> HttpResponse:
    """Goes to a page, which says what happened."""
    messages.success(request, sentence)
    return redirect(to, *arguments)


def back(request: HttpRequest) -> HttpResponse:
    """Goes to the page that the form was on."""
    referrer = request.headers.get("Referer", "")
    return HttpResponseRedirect(referrer if url_has_allowed_host_and_scheme(referrer, request.get_host()) else "/")


def paged[Row](request: HttpRequest, rows: QuerySet[Any, Row]) -> Page[Row]:
    """Counts only a few pages past the one asked for, since a whole history would take ever longer."""
    asked = request.GET.get("page", "")
    number = max(int(asked), 1) if asked.isdecimal() and len(asked) < 10 else 1
    horizon = (number + PAGES_AHEAD) * PAGE_SIZE
    page = Paginator(rows[: horizon + 1], PAGE_SIZE).get_page(number)
    vars(page)["more_than"] = horizon if page.paginator.count > horizon else None
    return page


def leads_elsewhere(view: View) -> View:
    """For a page whose form ends at another site, as signing in there does. Browsers apply the policy to redirects."""

    @wraps(view)
    def marked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        request.META["willow.leads_elsewhere"] = True
        return view(request, **arguments)

    return marked


@cache
def zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(time_zones() - {"localtime", "Factory"})]
