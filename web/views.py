"""What pages have in common."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from willow.orgs.actions import time_zones
from willow.orgs.models import Member

PAGE_SIZE = 25

Row = TypeVar("Row")
View = Callable[..., HttpResponse]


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


def paged(request: HttpRequest, rows: QuerySet[Any, Row]) -> Page[Row]:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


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
