"""Keeping Willow's copy of a server's tools, so that offering them to a turn calls nobody."""

import re
from datetime import timedelta

import orjson
from django.conf import settings
from django.utils import timezone

from agents.tools.connections import credentials
from agents.tools.connections.errors import ServerFailed
from agents.tools.models import ConnectedTool, Connection
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import digest, storable

STALE_AFTER = timedelta(hours=6)
# Vendors allow 64, and some platforms put a prefix of their own first.
MAX_NAME = 50
MAX_DESCRIPTION = 4000


def model_name(slug: str, remote_name: str) -> str:
    """A name that every vendor accepts. None of Willow's own tools has two underscores together."""
    name = f"{slug}__{remote_name}"
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if safe == name and len(name) <= MAX_NAME else f"{safe[: MAX_NAME - 9]}_{digest(remote_name)[:8]}"


def fetch(connection: Connection, token: str) -> list[ConnectedTool]:
    """Asks the server, and saves nothing. Raises ServerFailed."""
    from agents.tools.connections import client  # on first use: the SDK costs a second and 40 MB

    connection.revision, listed = client.list_tools(connection, token, settings.TOOL_SECONDS)
    return [
        ConnectedTool(
            connection=connection,
            name=model_name(connection.slug, tool.name),
            remote_name=tool.name,
            description=storable(tool.description or tool.title or tool.name)[:MAX_DESCRIPTION],
            schema_json=orjson.dumps({"properties": {}, **tool.input_schema, "type": "object"}).decode(),
            read_only=(read_only := bool(tool.annotations and tool.annotations.read_only_hint)),
            needs_approval=not read_only,
        )
        for tool in {tool.name: tool for tool in listed}.values()
        if len(tool.name) <= 200 and tool.name.isprintable()
    ]


def store(connection: Connection, member: Member, tools: list[ConnectedTool]) -> None:
    """Inside a transaction. An admin's settings stay, unless the tool has stopped being read-only."""
    connection.listed_at, connection.listed_by, connection.problem = timezone.now(), member, ""
    current = Connection.objects.select_for_update().filter(pk=connection.pk).first()
    if not current or current.url != connection.url:
        return  # removed or moved meanwhile
    connection.save(update_fields=["listed_at", "listed_by", "problem", "revision"])
    known = {tool.name: tool for tool in connection.tools.select_for_update()}
    for tool in tools:
        if (old := known.pop(tool.name, None)) and (tool.read_only or not old.read_only):
            tool.needs_approval, tool.safe_for_meetings = old.needs_approval, old.safe_for_meetings
    connection.tools.filter(name__in=known).delete()
    ConnectedTool.objects.bulk_create(
        tools,
        update_conflicts=True,
        unique_fields=["connection", "name"],
        update_fields=["description", "schema_json", "read_only", "needs_approval", "safe_for_meetings"],
    )


def list_again(connection: Connection, member: Member) -> None:
    """With the credential that `member` calls it with. A failure is kept as the connection's `problem`."""
    try:
        tools = credentials.using(connection, member, lambda token: fetch(connection, token))
    except ServerFailed as failure:
        connection.problem = f"Its tools could not be listed: {failure}."
        Connection.objects.filter(pk=connection.pk).update(problem=connection.problem)
    else:
        with atomic():
            store(connection, member, tools)


@job("agents.list_tools")
def list_tools(connection_id: str) -> None:
    connection = Connection.objects.filter(pk=connection_id, listed_by__is_active=True).first()
    if connection and connection.listed_by:
        list_again(connection, connection.listed_by)


def list_stale_connections() -> None:
    stale = Connection.objects.filter(listed_at__lt=timezone.now() - STALE_AFTER)
    for connection_id, owner in stale.values_list("pk", "organization_id"):
        list_tools.enqueue(connection_id, owner=owner)
