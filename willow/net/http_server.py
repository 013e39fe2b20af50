"""Reading and answering JSON requests outside the API's own framework."""

from collections.abc import Callable
from typing import Any

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from willow.errors import Refusal, TooMany

# As `takes_up_to`, by path, for the API. Its framework hides each call's view behind one of its own.
large_calls: dict[str, int] = {}


class Malformed(Refusal):
    status = 400


class CutShort(Malformed):
    def __init__(self) -> None:
        super().__init__("Only part of the request arrived. Send it again.")


class TooLarge(Refusal):
    status = 413


def takes_up_to[View](size: int) -> Callable[[View], View]:
    """For a view whose body may be over the usual limit. The server would otherwise not wait for it."""

    def mark(view: View) -> View:
        vars(view)["max_body_bytes"] = size
        return view

    return mark


def limit_at(path: str) -> int:
    try:
        own = large_calls.get(path) or getattr(resolve(path).func, "max_body_bytes", 0)
    except Resolver404:
        own = 0
    return max(own, int(settings.LIMIT_BODY_BYTES))


def read_body(request: HttpRequest, limit: int = 0) -> bytes:
    """Django's own limit is off, since it is the same for every view. server/rsgi.py states every body's length."""
    limit, length = limit or settings.LIMIT_BODY_BYTES, request.META.get("CONTENT_LENGTH") or ""
    stated = int(length) if length.isdecimal() else 0
    if stated > limit:
        raise TooLarge(f"The body is over the limit of {limit:,} bytes.")
    if len(request.body) < stated:
        raise CutShort
    return request.body


def parse_json(body: bytes) -> dict[str, Any]:
    try:
        data = orjson.loads(body)
    except orjson.JSONDecodeError as error:
        raise Malformed(f"The body is not valid JSON: {error}.") from None
    if not isinstance(data, dict):
        raise Malformed("The body must be a JSON object.")
    return data


def bearer_token(request: HttpRequest) -> str:
    scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def json_response(data: object, status: int = 200) -> HttpResponse:
    body = orjson.dumps(data, option=orjson.OPT_UTC_Z)
    return HttpResponse(body, "application/json", status, headers={"Content-Length": len(body)})


def refusal_response(refusal: Refusal) -> HttpResponse:
    response = json_response({"detail": str(refusal)}, refusal.status)
    if isinstance(refusal, TooMany) and refusal.retry_after:
        response["Retry-After"] = refusal.retry_after
    return response
