from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from willow.errors import Refusal
from willow.net.http_server import TooLarge, limit_at, read_body

LOCAL_ORIGINS = ("http://127.0.0.1", "http://localhost", "http://[::1]")


class FrontDoor:
    """Comes before every other middleware: it settles the scheme, and refuses a body that is too large or cut short."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        upload = limit_at(request.path_info) if request.content_type == "multipart/form-data" else 0
        try:
            read_body(request, upload)
        except Refusal as refusal:
            too_large = upload and isinstance(refusal, TooLarge)
            why = f"That is too large: {upload / 2**20:.2g} MB at most." if too_large else str(refusal)
            return HttpResponse(why, "text/plain; charset=utf-8", refusal.status)
        if settings.SECURE_SSL_REDIRECT and "HTTP_X_FORWARDED_PROTO" not in request.META:
            _take_for_secure(request)
        return self.get_response(request)


def _take_for_secure(request: HttpRequest) -> None:
    """A proxy that does not say which scheme it was reached by would otherwise be redirected for ever."""
    request.META["wsgi.url_scheme"] = "https"
    origin = request.META.get("HTTP_ORIGIN", "")
    if origin.startswith(LOCAL_ORIGINS) and origin == f"http://{request.get_host()}":
        request.META["HTTP_ORIGIN"] = settings.BASE_URL  # the operator, at the server's own port
