"""Claude Managed Agents: the organization's own agent at Anthropic, one of its sessions for each conversation."""

from typing import Annotated

from pydantic import Field

from agents.briefing import Briefing, Reply
from agents.models import Agent
from agents.platform import Key
from agents.platforms.models import Conversation
from agents.platforms.remote import RemotePlatform
from willow.net.http_client import UserUrl
from willow.validation import Input

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]*$", max_length=200)]


class ClaudeManaged(RemotePlatform):
    name = "claude_managed"
    label = "Claude Managed Agents"
    poll_seconds = 0.5

    class Config(Input):
        api_key: Key = Field(repr=False, title="API key")
        agent_id: Id = Field(min_length=1, title="Agent ID")
        environment_id: Id = Field(min_length=1, title="Environment ID", description="It must allow MCP servers.")
        vault_id: Id = Field("", title="Vault ID", description="For the agent's own MCP servers, if it has any.")
        memory_store_id: Id = Field(
            "", title="Memory store ID", description="Shared by all who use the agent. Never attached in meetings."
        )
        base_url: UserUrl | None = Field(None, title="API address", description="Only if you use a proxy.")

    def own_tools_in_meetings(self, agent: Agent) -> str:
        return (
            "The Claude agent's own tools, skills and memory are switched off in meetings. "
            "If it delegates to other agents, theirs remain."
        )

    def warm_up(self, agent: Agent) -> None:
        from agents.platforms.claude import sessions

        sessions.warm_up(agent.config)

    def check(self, briefing: Briefing) -> str:
        from agents.platforms.claude import sessions  # on first use, as the SDK takes over a second to import

        return sessions.check(briefing.agent.config)

    def start(self, conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
        from agents.platforms.claude import sessions

        sessions.start(conversation, briefing, again=again)

    def look(self, conversation: Conversation, briefing: Briefing) -> Reply | None:
        from agents.platforms.claude import sessions

        return sessions.look(conversation, briefing)

    def erase(self, conversation: Conversation) -> None:
        from agents.platforms.claude import sessions

        sessions.erase(conversation)
