"""Whatever calls the server is a PUT: a POST with an `Idempotency-Key` would hold a transaction while it waited."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from agents.tools.connections import actions, credentials, grants
from agents.tools.connections.grants import find_connection
from agents.tools.models import Auth, ConnectedTool, Connection
from willow.api.auth import ApiRequest
from willow.api.paging import Page, Paging, page
from willow.orgs.models import Member
from willow.text import Text
from willow.validation import Input

router = Router(tags=["tools"])


class ToolOut(BaseModel):
    name: str
    model_name: str = Field(description="What agents call it")
    description: str
    input_schema: dict[str, Any]
    read_only: bool
    needs_approval: bool
    safe_for_meetings: bool


class GrantOut(BaseModel):
    agent: str | None
    member: UUID | Literal["everyone"] | None
    tools: list[str] | None


class ConnectionOut(BaseModel):
    slug: str
    name: str
    auth: Auth
    signed_in: bool = Field(description="Whether your own calls have a credential")
    page_url: str = Field(description="Where a member signs in with OAuth")
    listed_at: datetime | None
    problem: str
    url: str | None = Field(None, description="For admins, as are `grants`")
    grants: list[GrantOut] | None = None


class Given(Input):
    tools: list[Text] | None = Field(None, max_length=500, description="Omit for all, including any added later")


def _show(connection: Connection, member: Member) -> ConnectionOut:
    shown = ConnectionOut(
        slug=connection.slug,
        name=connection.name,
        auth=Auth(connection.auth),
        signed_in=credentials.is_signed_in(connection, member),
        page_url=connection.page_url,
        listed_at=connection.listed_at,
        problem=connection.problem,
    )
    if member.is_admin:
        shown.url = connection.url
        shown.grants = [
            GrantOut(agent=agent, member=None if agent else member_id or "everyone", tools=tools)
            for agent, member_id, tools in connection.grants.order_by("pk").values_list(
                "agent__slug", "member", "tools"
            )
        ]
    return shown


def _show_tool(tool: ConnectedTool) -> ToolOut:
    return ToolOut(
        name=tool.remote_name,
        model_name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        read_only=tool.read_only,
        needs_approval=tool.needs_approval,
        safe_for_meetings=tool.safe_for_meetings,
    )


@router.get("/connections", response=Page[ConnectionOut])
def list_connections(request: ApiRequest, paging: Query[Paging]) -> Page[ConnectionOut]:
    """An admin sees all of them, and a member those that they were given."""
    return page(grants.visible_connections(request.auth), paging, lambda each: _show(each, request.auth), "created_at")


@router.get("/connections/{slug}", response=ConnectionOut)
def get_connection(request: ApiRequest, slug: str) -> ConnectionOut:
    return _show(find_connection(request.auth, slug), request.auth)


@router.put("/connections/{slug}", response=ConnectionOut)
def save_connection(request: ApiRequest, slug: str, body: actions.ConnectionSettings) -> ConnectionOut:
    """Connects an MCP server, or changes its name or secret. At first only the admin who made it has its tools."""
    return _show(actions.save_connection(request.auth, slug, body), request.auth)


@router.delete("/connections/{slug}", response={204: None})
def remove_connection(request: ApiRequest, slug: str) -> Status[None]:
    actions.remove_connection(request.auth, find_connection(request.auth, slug))
    return Status(204, None)


@router.get("/connections/{slug}/tools", response=Page[ToolOut])
def list_tools(request: ApiRequest, slug: str) -> Page[ToolOut]:
    tools = grants.visible_tools(request.auth, find_connection(request.auth, slug))
    return Page(items=[_show_tool(tool) for tool in tools])


@router.put("/connections/{slug}/tools", response=Page[ToolOut])
def list_tools_again(request: ApiRequest, slug: str) -> Page[ToolOut]:
    """Asks the server for its tools now."""
    actions.list_tools_again(request.auth, find_connection(request.auth, slug))
    return list_tools(request, slug)


@router.patch("/connections/{slug}/tools/{path:name}", response=ToolOut)
def change_tool(request: ApiRequest, slug: str, name: str, body: actions.ToolSettings) -> ToolOut:
    return _show_tool(actions.change_tool(request.auth, find_connection(request.auth, slug), name, body))


@router.post("/connections/{slug}/mark-read-only-safe", response=Page[ToolOut])
def mark_read_only_tools_safe(request: ApiRequest, slug: str) -> Page[ToolOut]:
    """Marks each tool that the server declares read-only as safe for meetings."""
    actions.mark_read_only_tools_safe(request.auth, find_connection(request.auth, slug))
    return list_tools(request, slug)


@router.put("/connections/{slug}/credential", response=ConnectionOut)
def save_own_token(request: ApiRequest, slug: str, body: actions.OwnToken) -> ConnectionOut:
    """Your own token, for a connection whose `auth` is `token`. It is tried first, and never shown again."""
    actions.save_own_token(request.auth, find_connection(request.auth, slug), body)
    return get_connection(request, slug)


@router.delete("/connections/{slug}/credential", response={204: None})
def remove_credential(request: ApiRequest, slug: str) -> Status[None]:
    actions.remove_credential(request.auth, find_connection(request.auth, slug))
    return Status(204, None)


@router.put("/connections/{slug}/grants/{kind}/{name}", response=ConnectionOut)
def give(request: ApiRequest, slug: str, kind: Literal["agents", "members"], name: str, body: Given) -> ConnectionOut:
    """`name` is an agent's slug, a member's id, or `everyone`. A turn has what both its agent and its member have."""
    grants.give(
        request.auth, find_connection(request.auth, slug), grants.find_holder(request.auth, kind, name), body.tools
    )
    return get_connection(request, slug)


@router.delete("/connections/{slug}/grants/{kind}/{name}", response={204: None})
def take_back(request: ApiRequest, slug: str, kind: Literal["agents", "members"], name: str) -> Status[None]:
    grants.take_back(request.auth, find_connection(request.auth, slug), grants.find_holder(request.auth, kind, name))
    return Status(204, None)
