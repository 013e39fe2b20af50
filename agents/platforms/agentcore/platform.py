"""AWS Bedrock AgentCore: the organization's own container on a runtime, or a harness whose loop AWS runs."""

from pydantic import Field

from agents.briefing import Briefing, Later, Reply
from agents.models import Agent, Turn
from agents.platform import Key
from agents.platforms.models import Conversation
from agents.platforms.remote import RemotePlatform
from willow.net.http_client import UserUrl
from willow.validation import Input

ARN = r"^arn:aws(-[a-z]+)*:bedrock-agentcore:[a-z]{2}(-[a-z]+)+-[0-9]:[0-9]{12}:(runtime|harness)/[A-Za-z0-9_-]{1,120}$"


class AgentCore(RemotePlatform):
    name = "agentcore"
    label = "AWS AgentCore"
    poll_seconds = 1  # of Willow's own row, and an answer does not wait for it

    class Config(Input):
        arn: str = Field(pattern=ARN, title="ARN", description="Of a runtime or of a harness.")
        access_key_id: str = Field(pattern=r"^[A-Za-z0-9]{1,128}$", title="Access key ID")
        secret_access_key: Key = Field(repr=False, title="Secret access key")
        qualifier: str = Field("", pattern=r"^[A-Za-z0-9_]{0,48}$", description="An endpoint other than the default.")
        endpoint_url: UserUrl | None = Field(None, title="API address", description="Only if you use a proxy.")

    def own_tools_in_meetings(self, agent: Agent) -> str:
        if is_harness(agent.config):
            return ""
        return "Tools built into your container remain, and anyone in the call can ask for them without approval."

    def is_unguarded(self, turn: Turn) -> bool:
        """A runtime's container would keep its tools in any other run too."""
        return is_harness(turn.session.agent.config) and super().is_unguarded(turn)

    def warm_up(self, agent: Agent) -> None:
        from agents.platforms.agentcore import harness

        harness.warm_up(agent.config)  # a runtime has the same client

    def check(self, briefing: Briefing) -> str:
        from agents.platforms.agentcore import harness, runtime  # on first use, for boto3's sake

        return (harness.check if is_harness(briefing.agent.config) else runtime.check)(briefing)

    def start(self, conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
        from agents.platforms.agentcore import harness, runtime

        (harness.start if is_harness(conversation.config) else runtime.start)(conversation, briefing, again=again)

    def look(self, conversation: Conversation, briefing: Briefing) -> Reply | Later | None:
        from agents.platforms.agentcore import harness, runtime

        return (harness.look if is_harness(conversation.config) else runtime.look)(conversation, briefing)

    def erase(self, conversation: Conversation) -> None:
        from agents.platforms.agentcore import harness, runtime

        (harness.erase if is_harness(conversation.config) else runtime.erase)(conversation)


def is_harness(config: dict[str, str]) -> bool:
    return ":harness/" in config["arn"]
