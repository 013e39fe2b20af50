"""The API under /api/v1. web/urls.py lists its routers."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from willow.api.auth import ApiKeyAuth
from willow.api.idempotency import idempotent
from willow.errors import Refusal
from willow.net.http_server import json_response, parse_json, refusal_response
from willow.validation import Invalid


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        return parse_json(request.body)


class JsonRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return json_response(data).content


api = NinjaAPI(
    title="Willow",
    version="1",
    description="Send `Authorization: Bearer <key>`. A key acts as its member. A POST honours `Idempotency-Key`.",
    auth=ApiKeyAuth(),
    parser=JsonParser(),
    renderer=JsonRenderer(),
)
api.add_decorator(idempotent, mode="view")


@api.exception_handler(Refusal)
def _refused(request: HttpRequest, error: Refusal) -> HttpResponse:
    return refusal_response(error)


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    # Locations start with "body" and the name of the view's parameter, which mean nothing to the caller.
    errors = [{**each, "loc": each["loc"][2 if each["loc"][0] == "body" else 1 :]} for each in error.errors]
    if any(each["loc"][0] == "path" for each in error.errors):
        return json_response({"detail": "Not found."}, 404)
    return refusal_response(Invalid.of(errors))


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error, AuthenticationError):
        return json_response({"detail": "Send a valid key as 'Authorization: Bearer <key>'."}, 401)
    return json_response({"detail": str(error.__cause__ or error)}, error.status_code)
