"""Who has which tools. A turn has those that were given both to its agent and to the member it acts as."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q, QuerySet

from agents.access import find_agent
from agents.models import Agent
from agents.tools.models import ConnectedTool, Connection, Credential, Grant
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import storable
from willow.validation import Invalid

# None stands for every member.
Holder = Agent | Member | None


def _members_grants(member: Member) -> Q:
    return Q(member=member) | Q(member=None, agent=None)


def _covers(grants: Iterable[Grant], tool: ConnectedTool) -> bool:
    return any(
        grant.connection_id == tool.connection_id and (grant.tools is None or tool.remote_name in grant.tools)
        for grant in grants
    )


def tools_for(agent: Agent, member: Member, name: str | None = None) -> list[ConnectedTool]:
    if not (agents := list(Grant.objects.filter(agent_id=agent.pk))):
        return []
    connections = Connection.objects.in_bulk([grant.connection_id for grant in agents])
    members = list(Grant.objects.filter(_members_grants(member), connection__in=connections))
    candidates = ConnectedTool.objects.filter(connection__in=connections).order_by("name")
    if name is not None:
        candidates = candidates.filter(name=storable(name))
    found = [tool for tool in candidates if _covers(agents, tool) and _covers(members, tool)]
    for tool in found:
        tool.connection = connections[tool.connection_id]
    return found


def visible_connections(member: Member) -> QuerySet[Connection]:
    connections = Connection.objects.filter(organization_id=member.organization_id)
    if member.is_admin:
        return connections
    given = Grant.objects.filter(_members_grants(member)).values("connection")
    # One that was taken back stays in sight until they have removed their credential.
    return connections.filter(Q(pk__in=given) | Q(pk__in=Credential.objects.filter(member=member).values("connection")))


def find_connection(member: Member, slug: str) -> Connection:
    for connection in visible_connections(member).filter(slug=storable(slug)):
        return connection
    raise NotFound("There is no such connection.")


def visible_tools(member: Member, connection: Connection) -> list[ConnectedTool]:
    grants = list(connection.grants.filter(_members_grants(member)))
    return [tool for tool in connection.tools.order_by("name") if member.is_admin or _covers(grants, tool)]


def find_holder(actor: Member, kind: str, name: str) -> Holder:
    if kind == "agents":
        return find_agent(actor, name)
    try:
        return None if name == "everyone" else actor.organization.members.get(pk=UUID(name))
    except ValueError, Member.DoesNotExist:
        raise NotFound("There is no such member.") from None


def _held_by(holder: Holder) -> dict[str, Holder]:
    return {
        "agent": holder if isinstance(holder, Agent) else None,
        "member": holder if isinstance(holder, Member) else None,
    }


@atomic()
def give(actor: Member, connection: Connection, holder: Holder, tools: list[str] | None = None) -> None:
    require_admin(actor)
    if unknown := set(tools or ()) - set(connection.tools.values_list("remote_name", flat=True)):
        raise Invalid({"tools": f"{connection.name} has no tool named {min(unknown)}"})
    connection.grants.filter(**_held_by(holder)).delete()
    connection.grants.create(**_held_by(holder), tools=None if tools is None else sorted(set(tools)))
    audit.record(actor, "connection.given", connection.pk, to=str(holder.pk) if holder else "everyone")


@atomic()
def give_more(actor: Member, connection: Connection, holder: Holder, tools: list[str] | None) -> list[str] | None:
    """Adds to what the holder has, and returns all of that."""
    if tools is not None and (held := connection.grants.filter(**_held_by(holder)).first()):
        still_there = connection.tools.filter(remote_name__in=held.tools or ()).values_list("remote_name", flat=True)
        tools = None if held.tools is None else sorted({*still_there, *tools})
    give(actor, connection, holder, tools)
    return tools


def on_agent_deleted(agent: Agent, **_: object) -> None:
    Grant.objects.filter(agent=agent).delete()


@atomic()
def take_back(actor: Member, connection: Connection, holder: Holder) -> None:
    require_admin(actor)
    connection.grants.filter(**_held_by(holder)).delete()
    audit.record(actor, "connection.taken_back", connection.pk, of=str(holder.pk) if holder else "everyone")
