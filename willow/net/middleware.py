from collections.abc import Callable
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.urls import resolve

MACHINE_PATHS = ("/hooks/", "/api/v1/", "/mcp", "/healthz", "/metrics")

type View = Callable[[HttpRequest], HttpResponse]

# Django tries every pattern in turn, and most of these requests are for the same few paths.
_resolve = lru_cache(1024)(resolve)


def machines_first(pages: View) -> View:
    """Sessions and CSRF mean nothing to a signed request, and would double its cost, so it skips the rest."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (path := request.path_info).startswith(MACHINE_PATHS):
            return pages(request)
        request.resolver_match = found = (_resolve if len(path) < 200 else resolve)(path)
        response: HttpResponse = found.func(request, *found.args, **found.kwargs)
        return response

    return middleware
