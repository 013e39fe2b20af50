"""An SDK takes seconds to load, so each is loaded on first use. The first question in a call should not wait for it."""

from contextlib import suppress

from agents.models import Agent
from agents.platform import platforms
from agents.tools import calls
from agents.tools.models import Grant
from willow.database.connection import release_connection
from willow.outbox.jobs import job


@job("agents.warm_up", queue="chat")
def warm_up(agent_id: str) -> None:
    if not (agent := Agent.objects.filter(pk=agent_id).first()):
        return
    has_tools = Grant.objects.filter(agent=agent).exists()
    release_connection()
    with suppress(Exception):  # the first turn meets the same fault, and explains it
        platforms[agent.platform].warm_up(agent)
    if has_tools:
        calls.get_ready()
