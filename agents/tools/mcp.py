"""The MCP endpoint: stateless streamable HTTP, with JSON answers.

It is a plain view because the SDK's server needs ASGI, and costs 10 ms a call behind WSGI.
"""

from importlib.metadata import version
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed

from agents.models import Turn
from agents.tokens import BadToken, turn_of
from agents.tools import gateway
from agents.tools.oauth import discovery
from willow.api import rate
from willow.errors import Refusal
from willow.net.http_server import bearer_token, json_response, parse_json, read_body
from willow.orgs import assistants
from willow.orgs.keys import member_with_key
from willow.orgs.models import Member

REVISIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
INVALID_REQUEST, UNKNOWN_METHOD = -32600, -32601


def endpoint(request: HttpRequest) -> HttpResponse:
    try:
        caller = _caller(request)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        message = parse_json(read_body(request))
    except BadToken as refusal:
        response = _error(None, INVALID_REQUEST, str(refusal), refusal.status)
        response["WWW-Authenticate"] = discovery.challenge(had_token=bool(bearer_token(request)))
        return response
    except Refusal as refusal:
        return _error(None, INVALID_REQUEST, str(refusal), refusal.status)
    if "id" not in message or "method" not in message:
        return HttpResponse(status=202)  # a notification or a response, neither of which is answered
    if not isinstance(params := message.get("params") or {}, dict):
        return _error(message["id"], INVALID_REQUEST, "params must be an object.")
    if (result := _answer(caller, message["method"], params)) is None:
        return _error(message["id"], UNKNOWN_METHOD, "Method not found.")
    return json_response({"jsonrpc": "2.0", "id": message["id"], "result": result})


def _caller(request: HttpRequest) -> Turn | Member:
    """A turn, by its token, or a member's own assistant, by their API key or by OAuth."""
    try:
        return turn_of(request)
    except BadToken:
        token = bearer_token(request)
        if member := (assistants.member_with_token if token.startswith(assistants.PREFIX) else member_with_key)(token):
            rate.count_call(member.pk)
            return member
        raise


def _answer(caller: Turn | Member, method: object, params: dict[str, Any]) -> dict[str, Any] | None:
    match method:
        case "initialize":
            wanted = params.get("protocolVersion")
            return {
                "protocolVersion": wanted if wanted in REVISIONS else REVISIONS[0],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "willow", "version": version("willow")},
            }
        case "ping":
            return {}
        case "tools/list":
            offered = gateway.offered(caller) if isinstance(caller, Turn) else gateway.member_tools
            return {"tools": [_describe(tool) for tool in offered]}
        case "tools/call":
            asked = str(params.get("name")), params.get("arguments") or {}
            result = (
                gateway.call(caller, *asked) if isinstance(caller, Turn) else gateway.call_as_member(caller, *asked)
            )
            return {"content": [{"type": "text", "text": result.text}], "isError": result.is_error}
    return None


def _describe(tool: gateway.Offer) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": {"readOnlyHint": tool.read_only},
    }


def _error(request_id: object, code: int, message: str, status: int = 200) -> HttpResponse:
    return json_response({"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}, status)
