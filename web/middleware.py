from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from meetings.transcript.files import MAX_BYTES
from web import once
from web.wording import in_words
from willow.errors import Refusal
from willow.net.http_server import TooLarge
from willow.orgs.models import Member

MAX_UPLOAD_BYTES = MAX_BYTES + 10_000  # with the form around the file
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'{stream}; "
    "base-uri 'none'; frame-ancestors 'none'"
)


class Pages:
    """Gives every page the member's time zone and the security headers, drops repeats, and shows refusals."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with timezone.override(request.user.zone if isinstance(request.user, Member) else settings.TIME_ZONE):
            response = _refuse_if_huge(request) or self.get_response(request)
        once.settle(request, response)
        forms = "" if request.META.get("willow.leads_elsewhere") else "; form-action 'self'"
        stream = f" {url}" if (url := request.META.get("willow.stream")) else ""
        response.headers.setdefault("Content-Security-Policy", POLICY.format(stream=stream) + forms)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        try:
            return once.claim(request) if request.method == "POST" and request.user.is_authenticated else None
        except Refusal as refusal:
            return _refusal_page(request, refusal)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _refusal_page(request, error) if isinstance(error, Refusal) else None


def _refuse_if_huge(request: HttpRequest) -> HttpResponse | None:
    """Django would store an upload of any size before a view could look. A transcript is the largest there is."""
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > MAX_UPLOAD_BYTES:
        return _refusal_page(request, TooLarge(f"A file may have {MAX_BYTES // 2**20} MB at most."))
    return None


def _refusal_page(request: HttpRequest, error: Refusal) -> HttpResponse:
    return render(request, "web/refusal.html", {"why": in_words(error), "status": error.status}, status=error.status)
