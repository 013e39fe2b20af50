"""What an assistant calls by itself. The consent page is in web/pages/assistants.py."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.views.decorators.http import require_POST

from agents.tools.oauth import clients
from agents.tools.oauth.discovery import GRANT_TYPES, SCOPES
from willow.errors import Refusal
from willow.net.http_server import json_response, parse_json, read_body
from willow.validation import Invalid, validate


@require_POST
def register(request: HttpRequest) -> HttpResponse:
    """RFC 7591. Every client is a public one, whatever it asks to be."""
    try:
        client = validate(clients.Client, parse_json(read_body(request)))
        registered = {"client_id": clients.id_for(client), **client.model_dump(exclude_none=True)}
    except Refusal as refusal:
        about_uris = isinstance(refusal, Invalid) and "redirect_uris" in refusal.fields
        return _error("invalid_redirect_uri" if about_uris else "invalid_client_metadata", refusal)
    terms = {"token_endpoint_auth_method": "none", "grant_types": GRANT_TYPES, "response_types": ["code"]}
    return json_response({**registered, **terms, "scope": " ".join(SCOPES)}, 201)


@require_POST
def token(request: HttpRequest) -> HttpResponse:
    from agents.tools.oauth import server

    try:
        return server.exchange(QueryDict(read_body(request)))
    except Refusal as refusal:
        return _error("invalid_request", refusal)


@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    from agents.tools.oauth import server

    try:
        return server.revoke(QueryDict(read_body(request)))
    except Refusal as refusal:
        return _error("invalid_request", refusal)


def _error(code: str, refusal: Refusal) -> HttpResponse:
    return json_response({"error": code, "error_description": str(refusal)}, 400)
