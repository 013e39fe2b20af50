from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest
from django.urls import ResolverMatch, resolve

from willow import web_threads

MACHINE_PATHS = ("/hooks/", "/api/v1/", "/mcp", "/healthz", "/metrics")

# Django tries every pattern in turn, and most of these requests are for the same few paths.
_resolve = lru_cache(1024)(resolve)


class BareHandler(WSGIHandler):
    """Django without middleware: sessions and CSRF mean nothing to a signed request, and would double its cost."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = (_resolve if len(request.path_info) < 200 else resolve)(request.path_info)
        return request.resolver_match


_pages = get_wsgi_application()
_machines = BareHandler()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    web_threads.this_thread.serving = True
    handler = _machines if environ["PATH_INFO"].startswith(MACHINE_PATHS) else _pages
    return handler(environ, start_response)
