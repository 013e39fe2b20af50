"""The authorization code flow with PKCE, on oauthlib. It is imported on first use."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpResponse, QueryDict
from oauthlib import oauth2
from oauthlib.common import Request, add_params_to_uri

from agents.platform import mcp_url
from agents.tools.oauth import clients
from agents.tools.oauth.discovery import GRANT_TYPES, SCOPES
from willow.errors import Refusal
from willow.orgs import assistants
from willow.orgs.models import Assistant, AssistantToken, Member, TokenKind
from willow.text import storable

# oauthlib makes an attribute of every parameter, its own `user` and `client` too, so it is given only these.
TO_AUTHORIZE = ("client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method")
TO_EXCHANGE = ("client_id", "redirect_uri", "grant_type", "code", "code_verifier", "refresh_token", "token")


@dataclass
class _Caller:
    client_id: str


class _InvalidTarget(oauth2.OAuth2Error):  # type: ignore[misc]
    error = "invalid_target"  # RFC 8707


class _Rules(oauth2.RequestValidator):  # type: ignore[misc]
    """What oauthlib asks of Willow. Each request has its own."""

    client: clients.Client
    assistant: Assistant
    given: AssistantToken

    # At the consent page.

    def validate_client_id(self, client_id: str, request: Request) -> bool:
        self.client = clients.find(client_id)
        return True

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        return self.client.returns_to(redirect_uri)

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str | None:
        if request.grant_type:
            return self.given.assistant.redirect_uri
        return None if self.client.redirect_uris[1:] else self.client.redirect_uris[0]

    def validate_response_type(self, client_id: str, response_type: str, *_: object) -> bool:
        return response_type == "code"

    def is_pkce_required(self, *_: object) -> bool:
        return True

    def get_default_scopes(self, *_: object) -> list[str]:
        return SCOPES

    def validate_scopes(self, *_: object) -> bool:
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Request) -> None:
        assistants.allow(self.assistant, code["code"])

    # At the token and revocation endpoints.

    def client_authentication_required(self, *_: object) -> bool:
        return False

    def authenticate_client_id(self, client_id: str | None, request: Request) -> bool:
        """No client has a secret. A code or a token works only with the id that it was given to."""
        request.client = _Caller(client_id or "")
        return bool(client_id)

    def validate_grant_type(self, client_id: str, grant_type: str, *_: object) -> bool:
        return grant_type in GRANT_TYPES

    def validate_code(self, client_id: str, code: str, client: _Caller, request: Request) -> bool:
        request.scopes = SCOPES
        return self._holds(client, code, TokenKind.CODE)

    def get_code_challenge(self, *_: object) -> str:
        return self.given.assistant.code_challenge

    def get_code_challenge_method(self, *_: object) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, *_: object) -> bool:
        return redirect_uri == self.given.assistant.redirect_uri

    def validate_refresh_token(self, refresh_token: str, client: _Caller, request: Request) -> bool:
        return self._holds(client, refresh_token, TokenKind.REFRESH)

    def get_original_scopes(self, *_: object) -> list[str]:
        return SCOPES

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        if not assistants.exchange(self.given, token["access_token"], token["refresh_token"]):
            raise oauth2.InvalidGrantError

    def invalidate_authorization_code(self, *_: object) -> None:
        """It was spent in the transaction that saved the tokens."""

    def revoke_token(self, token: str, hint: object, request: Request) -> None:
        if self._holds(request.client, token, TokenKind.ACCESS, TokenKind.REFRESH):
            assistants.disconnect(self.given.assistant, "assistant.left")

    def _holds(self, client: _Caller, token: str, *kinds: TokenKind) -> bool:
        if found := assistants.find_token(token, client.client_id, *kinds):
            self.given = found
        return bool(found)


def _server(rules: _Rules) -> oauth2.WebApplicationServer:
    seconds = int(assistants.LIFETIMES[TokenKind.ACCESS].total_seconds())
    return oauth2.WebApplicationServer(rules, lambda _: assistants.new_token(), seconds)


def _parameters(sent: QueryDict, names: tuple[str, ...]) -> str:
    if any(resource.rstrip("/").lower() != mcp_url().lower() for resource in sent.getlist("resource") if resource):
        raise _InvalidTarget(f"This server's address is {mcp_url()}.")
    return urlencode([(name, storable(value)) for name in names for value in sent.getlist(name) if value])


class Consent:
    """An assistant's request, put to a member. A faulty one is refused on Willow's own page, since sending the
    browser on to an address that anyone can register would make Willow an open redirect."""

    def __init__(self, member: Member, query: QueryDict) -> None:
        self.rules = _Rules()
        try:
            self.uri = f"?{_parameters(query, TO_AUTHORIZE)}"
            _, asked = _server(self.rules).validate_authorization_request(self.uri)
        except oauth2.OAuth2Error as error:
            raise Refusal(f"The assistant's request is faulty. {error.description or error.error}") from None
        if asked["code_challenge_method"] != "S256" or not re.fullmatch("[A-Za-z0-9_-]{43}", asked["code_challenge"]):
            raise Refusal("The assistant's request is faulty. It must use PKCE, with S256.")
        self.state = asked["state"]
        self.assistant = self.rules.assistant = Assistant(
            member=member,
            name=self.rules.client.client_name or "Unnamed",
            **{name: asked[name] for name in ("client_id", "redirect_uri", "code_challenge")},
        )

    def allow(self) -> str:
        """Returns where to send the browser, as does `refuse`."""
        headers, _, _ = _server(self.rules).create_authorization_response(self.uri)
        return _from_willow(headers["Location"])

    def refuse(self) -> str:
        return _from_willow(oauth2.AccessDeniedError(state=self.state).in_uri(self.assistant.redirect_uri))


def _from_willow(uri: str) -> str:
    return str(add_params_to_uri(uri, [("iss", settings.BASE_URL)]))


def exchange(form: QueryDict) -> HttpResponse:
    return _answer(_server(_Rules()).create_token_response, form)


def revoke(form: QueryDict) -> HttpResponse:
    return _answer(_server(_Rules()).create_revocation_response, form)


def _answer(endpoint: Any, form: QueryDict) -> HttpResponse:
    try:
        headers, body, status = endpoint("", body=_parameters(form, TO_EXCHANGE))
    except oauth2.OAuth2Error as error:
        return HttpResponse(error.json, "application/json", error.status_code)
    return HttpResponse(body, status=status, headers=headers)
