"""What admins do to connections and their tools, and members to their own credentials."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Self

from django.db import IntegrityError
from pydantic import BeforeValidator, Field, model_validator

from agents.tools.connections import credentials, grants, listing, oauth
from agents.tools.connections.errors import ServerFailed
from agents.tools.models import Auth, ConnectedTool, Connection, Credential
from willow.errors import Conflict, NotFound, Refusal
from willow.net.http_client import UserUrl
from willow.orgs import audit
from willow.orgs.actions import Name, require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text, storable
from willow.validation import Input, Invalid

SLUG = re.compile(r"[a-z][a-z0-9-]{0,19}")


def _as_stored(token: object) -> object:
    """People paste the whole header's value as often as the token. Only Basic has to keep its name."""
    if not isinstance(token, str):
        return token
    if basic := re.fullmatch(r"(?i)basic\s+(\S+)", token.strip()):
        return f"Basic {b64encode(basic[1].encode(errors='replace')).decode() if ':' in basic[1] else basic[1]}"
    return re.sub(r"(?i)^\s*bearer\s+", "", token).strip()


Token = Annotated[str, Field(max_length=8000, pattern=r"^(Basic )?[!-~]*$"), BeforeValidator(_as_stored)]
BASIC = "For a server that wants Basic, such as Atlassian's, write Basic name:token."


class ConnectionSettings(Input):
    name: Name = Field("", description="What members see, such as Linear.")
    url: UserUrl = Field(title="Address", description="The server's streamable HTTP endpoint.")
    auth: Auth = Field(Auth.SHARED, title="Credential")
    token: Token | None = Field(
        None, repr=False, title="Shared token", description=f"Sent as a bearer token, for every member. {BASIC}"
    )
    client_id: Text = Field(
        "", max_length=500, title="OAuth client id", description="Only if the server has clients registered by hand."
    )
    client_secret: Text = Field("", max_length=2000, repr=False, title="OAuth client secret")

    @model_validator(mode="after")
    def _fits_its_credential(self) -> Self:
        if self.token and self.auth != Auth.SHARED:
            raise ValueError("`token` is for a shared credential; each member gives their own afterwards")
        if (self.client_id or self.client_secret) and not (self.auth == Auth.OAUTH and self.client_id):
            raise ValueError("`client_id` is for OAuth, and `client_secret` goes with it")
        return self


class ToolSettings(Input):
    needs_approval: bool | None = None
    safe_for_meetings: bool | None = None


class OwnToken(Input):
    token: Token = Field(repr=False, description=BASIC)


@contextmanager
def _reaching(connection: Connection) -> Iterator[None]:
    try:
        yield
    except ServerFailed as failure:
        raise Refusal(f"{connection.name} could not be connected: {failure}.") from None


def save_connection(actor: Member, slug: str, wanted: ConnectionSettings) -> Connection:
    """Tries the server first. The address never changes, or members' tokens would follow it to another server."""
    require_admin(actor)
    if not SLUG.fullmatch(slug):
        raise Invalid({"slug": "must be up to 20 lower-case letters, digits and hyphens, starting with a letter"})
    old = actor.organization.connections.filter(slug=slug).first()
    if old and (old.url, old.auth) != (wanted.url, wanted.auth):
        raise Conflict(
            f"{old.name} has another address or kind of credential. Remove it first, or choose another name."
        )
    connection = old or Connection(organization=actor.organization, slug=slug, url=wanted.url, auth=wanted.auth)
    connection.name = wanted.name or connection.name or slug
    connection.token = connection.token if wanted.token is None else wanted.token
    client_before = connection.oauth.get("client_id")
    with _reaching(connection):
        tools = listing.fetch(connection, connection.token) if connection.auth == Auth.SHARED else None
        if connection.auth == Auth.OAUTH and (not old or wanted.client_id):
            from agents.tools.connections import discovery  # on first use, as it needs the SDK

            connection.oauth = discovery.register(connection.url, wanted.client_id, wanted.client_secret)
    try:
        with atomic():
            connection.save()
            if tools is not None:
                listing.store(connection, actor, tools)
            if connection.oauth.get("client_id") != client_before:
                connection.credentials.all().delete()
            if not old:
                grants.give(actor, connection, actor)
            audit.record(actor, "connection.saved", connection.pk)
    except IntegrityError:
        raise Conflict(f"There is already a connection named {slug}.") from None
    return connection


@atomic()
def remove_connection(actor: Member, connection: Connection) -> None:
    require_admin(actor)
    audit.record(actor, "connection.removed", connection.pk)
    connection.delete()


def list_tools_again(actor: Member, connection: Connection) -> None:
    require_admin(actor)
    listing.list_again(connection, actor)
    if connection.problem:
        raise Refusal(connection.problem)


@atomic()
def change_tool(actor: Member, connection: Connection, remote_name: str, change: ToolSettings) -> ConnectedTool:
    require_admin(actor)
    tools, fields = connection.tools.filter(remote_name=storable(remote_name)), change.model_dump(exclude_none=True)
    tools.update(**fields)
    if not (tool := tools.first()):
        raise NotFound(f"{connection.name} has no such tool.")
    audit.record(actor, "tool.changed", connection.pk, tool=tool.name, **fields)
    return tool


@atomic()
def mark_read_only_tools_safe(actor: Member, connection: Connection) -> int:
    """Those that it has now. A tool that the server adds later waits for an admin like any other."""
    require_admin(actor)
    marked = connection.tools.filter(read_only=True).update(safe_for_meetings=True)
    audit.record(actor, "connection.marked_safe", connection.pk, tools=marked)
    return marked


def save_own_token(member: Member, connection: Connection, own: OwnToken) -> None:
    if connection.auth != Auth.TOKEN:
        raise Conflict(f"{connection.name} does not take members' own tokens.")
    if not own.token:
        raise Invalid({"token": "must not be empty"})
    with _reaching(connection):
        tools = listing.fetch(connection, own.token)
    with atomic():
        _keep(member, connection, oauth.Tokens(token=own.token, refresh_token="", expires_at=None))
        if _lists_it(member, connection):
            listing.store(connection, member, tools)


def finish_sign_in(member: Member, query: Mapping[str, str]) -> Connection:
    connection, tokens = oauth.finish(member, query)
    _keep(member, connection, tokens)
    if _lists_it(member, connection):
        listing.list_again(connection, member)
    return connection


def _lists_it(member: Member, connection: Connection) -> bool:
    """A server may show each member other tools, so one member's credential is the one that lists them."""
    return connection.listed_by_id in (None, member.pk) or (member.is_admin and bool(connection.problem))


@atomic()
def _keep(member: Member, connection: Connection, tokens: oauth.Tokens) -> None:
    Credential.objects.update_or_create(connection=connection, member=member, defaults=dict(tokens))
    member.notices.filter(key=f"sign-in:{connection.pk}").update(replaced=True)
    audit.record(member, "credential.saved", connection.pk)


@atomic()
def remove_credential(member: Member, connection: Connection) -> None:
    credentials.credential_of(connection, member).delete()
    audit.record(member, "credential.removed", connection.pk)
