from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

LOCAL_ORIGINS = ("http://127.0.0.1", "http://localhost", "http://[::1]")


class FrontDoor:
    """Comes before every other middleware: it settles the scheme, and refuses a large body unread."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        limit, length = settings.DATA_UPLOAD_MAX_MEMORY_SIZE, request.META.get("CONTENT_LENGTH") or ""
        # A file has a limit of its own.
        if request.content_type != "multipart/form-data" and length.isdecimal() and int(length) > limit:
            return HttpResponse(f"That is over the limit of {limit:,} bytes.", "text/plain; charset=utf-8", 413)
        if settings.SECURE_SSL_REDIRECT and "HTTP_X_FORWARDED_PROTO" not in request.META:
            _take_for_secure(request)
        return self.get_response(request)


def _take_for_secure(request: HttpRequest) -> None:
    """A proxy that does not say which scheme it was reached by would otherwise be redirected for ever."""
    request.META["wsgi.url_scheme"] = "https"
    origin = request.META.get("HTTP_ORIGIN", "")
    if origin.startswith(LOCAL_ORIGINS) and origin == f"http://{request.get_host()}":
        request.META["HTTP_ORIGIN"] = settings.BASE_URL  # the operator, at the server's own port
