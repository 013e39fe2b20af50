"""How a client that /mcp turned away finds out where to ask: RFC 9728, and then RFC 8414."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from agents.platform import mcp_url
from willow.net.http_server import json_response

RESOURCE, SERVER = ".well-known/oauth-protected-resource/mcp", ".well-known/oauth-authorization-server"
AUTHORIZE = "oauth/authorize"
# Under /mcp, which has neither sessions nor CSRF.
REGISTER, TOKEN, REVOKE = "mcp/oauth/register", "mcp/oauth/token", "mcp/oauth/revoke"

READ = "meetings:read"
# Every assistant gets both, whatever it asks for. Some refresh their tokens only if the second is named.
SCOPES = [READ, "offline_access"]
GRANT_TYPES = ["authorization_code", "refresh_token"]


def challenge(*, had_token: bool) -> str:
    error = 'error="invalid_token", ' if had_token else ""
    return f'Bearer {error}resource_metadata="{settings.BASE_URL}/{RESOURCE}", scope="{READ}"'


@login_not_required
@require_safe
def resource(request: HttpRequest) -> HttpResponse:
    return json_response(
        {
            "resource": mcp_url(),
            "resource_name": "Willow",
            "authorization_servers": [settings.BASE_URL],
            "scopes_supported": [READ],
            "bearer_methods_supported": ["header"],
        }
    )


@login_not_required
@require_safe
def server(request: HttpRequest) -> HttpResponse:
    paths = {"authorization": AUTHORIZE, "registration": REGISTER, "token": TOKEN, "revocation": REVOKE}
    return json_response(
        {
            "issuer": settings.BASE_URL,
            **{f"{name}_endpoint": f"{settings.BASE_URL}/{path}" for name, path in paths.items()},
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )
