"""Finding a server's authorization server and registering there, as MCP specifies. Import it on first use."""

from collections.abc import Iterable

import httpx2
import orjson
from mcp.client.auth import utils
from mcp.shared.auth import OAuthMetadata, ProtectedResourceMetadata
from mcp.shared.auth_utils import check_resource_allowed
from pydantic import BaseModel, ValidationError

from agents.tools.connections import client_metadata
from agents.tools.connections.errors import ServerFailed
from agents.tools.connections.oauth import Registration, send

JSON = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def register(url: str, client_id: str, client_secret: str) -> Registration:
    """Uses the client that an admin registered, if there is one. Raises ServerFailed."""
    refusal = send("POST", url, orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}), JSON)
    challenge = httpx2.Response(
        refusal.status, headers={"WWW-Authenticate": refusal.headers.get("WWW-Authenticate", "")}
    )
    pointer = utils.extract_resource_metadata_from_www_auth(challenge)
    resource = _first(ProtectedResourceMetadata, utils.build_protected_resource_metadata_discovery_urls(pointer, url))
    if resource and not check_resource_allowed(url, str(resource.resource)):
        raise ServerFailed("it asks for tokens that are meant for another server")

    issuer = str(resource.authorization_servers[0]) if resource else None
    server = _first(OAuthMetadata, utils.build_oauth_authorization_server_metadata_discovery_urls(issuer, url))
    if not server:
        raise ServerFailed("it does not offer OAuth")
    _check(server, issuer, url)

    methods = server.token_endpoint_auth_methods_supported or ["client_secret_basic"]
    method = next((each for each in ("client_secret_basic", "client_secret_post") if each in methods), "none")
    scope = utils.get_client_metadata_scopes(
        utils.extract_scope_from_www_auth(challenge), resource, server, client_metadata.GRANT_TYPES
    )
    registration = Registration(
        issuer=str(server.issuer),
        names_itself=bool(server.authorization_response_iss_parameter_supported),
        authorization_endpoint=str(server.authorization_endpoint),
        token_endpoint=str(server.token_endpoint),
        resource=str(resource.resource) if resource else url.partition("?")[0],
        scope=scope or "",
        client_id=client_id,
        client_secret=client_secret,
        auth_method=method,
    )
    if client_id:
        return registration
    if server.client_id_metadata_document_supported and client_metadata.address().startswith("https:"):
        return registration | {"client_id": client_metadata.address()}
    return _register_dynamically(server, registration, "none" if "none" in methods else method)


def _first[M: BaseModel](model: type[M], urls: Iterable[str]) -> M | None:
    for url in urls:
        if (answer := send("GET", url, None, {"Accept": "application/json"})).ok:
            try:
                return model.model_validate_json(answer.body)
            except ValidationError:
                continue
    return None


def _check(server: OAuthMetadata, issuer: str | None, url: str) -> None:
    if issuer and not utils.issuers_match(issuer, str(server.issuer)):
        raise ServerFailed("its authorization server goes by another name than it gave")
    if "S256" not in (server.code_challenge_methods_supported or ()):
        raise ServerFailed("its authorization server does not offer PKCE")
    endpoints = (server.authorization_endpoint, server.token_endpoint, server.registration_endpoint)
    if url.lower().startswith("https:") and any(each and each.scheme != "https" for each in endpoints):
        raise ServerFailed("its authorization server does not use https")


def _register_dynamically(server: OAuthMetadata, registration: Registration, method: str) -> Registration:
    by_hand = f"register a client there with the redirect address {client_metadata.redirect_uri()}, and give its id"
    if not server.registration_endpoint:
        raise ServerFailed(f"it does not let clients register themselves; {by_hand}")
    wanted = client_metadata.document() | {"token_endpoint_auth_method": method}
    if registration["scope"]:
        wanted["scope"] = registration["scope"]
    answer = send("POST", str(server.registration_endpoint), orjson.dumps(wanted), JSON)
    client = answer.json()
    if not (answer.ok and isinstance(client, dict) and isinstance(client.get("client_id"), str)):
        raise ServerFailed(f"it would not register Willow (it answered {answer.status}); {by_hand}")
    registration["client_id"], registration["client_secret"] = client["client_id"], client.get("client_secret") or ""
    registration["auth_method"] = client.get("token_endpoint_auth_method") or method
    return registration
