"""How Willow describes itself to an authorization server, whether it registers there or is looked up."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from willow.net.http_server import json_response

PATH = "hooks/oauth-client.json"
GRANT_TYPES = ["authorization_code", "refresh_token"]


def address() -> str:
    return f"{settings.BASE_URL}/{PATH}"


def redirect_uri() -> str:
    return f"{settings.BASE_URL}/oauth/tools"


def document() -> dict[str, Any]:
    return {
        "client_name": "Willow",
        "redirect_uris": [redirect_uri()],
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }


@require_safe
def endpoint(request: HttpRequest) -> HttpResponse:
    return json_response({"client_id": address(), **document()})
