"""Opening conversations, and hearing what members say in them."""

import uuid
from typing import Annotated, Any

from pydantic import Field

from agents.access import require_use, trigger_settings
from agents.models import Agent, Session, Turn
from agents.triggers import trigger_kinds
from agents.turns import start_turn
from willow.errors import Conflict, NotFound
from willow.orgs.models import Member
from willow.outbox import rows
from willow.text import Text

MAX_MESSAGE_CHARS = 50_000

MessageText = Annotated[Text, Field(min_length=1, max_length=MAX_MESSAGE_CHARS)]


def session_for(agent: Agent, member: Member, trigger: str, key: str, place: dict[str, Any]) -> Session:
    """The conversation in a place that has its own name, such as a thread."""
    return agent.sessions.get_or_create(key=key, defaults={"member": member, "trigger": trigger, "place": place})[0]


def own_session(agent: Agent, member: Member, trigger: str, session_id: uuid.UUID | None) -> Session:
    """A conversation that only this member takes part in: the one named, or a new one."""
    require_use(member, agent)
    kind = trigger_kinds[trigger]
    if kind.addable and trigger_settings(agent.pk, trigger) is None:
        raise Conflict(f"{agent.name} does not have the {kind.label} trigger.")
    if session_id is None:
        new_id = uuid.uuid4()
        return rows.insert(Session(id=new_id, agent=agent, member=member, trigger=trigger, key=f"{trigger}:{new_id}"))
    for session in agent.sessions.filter(pk=session_id, member=member, trigger=trigger):
        return session
    raise NotFound("There is no such session with this agent.")


def hear(session: Session, member: Member, text: str, *, quoted: str = "") -> Turn:
    """A member's message, which the trigger has proved to be theirs. `quoted` is the text that they pointed at."""
    require_use(member, session.agent)
    if quoted:
        text += "\n\n" + "\n".join(f"> {line}" for line in quoted.splitlines())
    return start_turn(session, "message", member, text)
