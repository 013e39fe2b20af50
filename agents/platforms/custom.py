"""Custom and Custom Managed: the organization's own harness gets each turn as a signed JSON POST."""

from django.utils import timezone
from pydantic import Field
from standardwebhooks import Webhook

from agents.briefing import Briefing, Later, Reply
from agents.models import Agent
from agents.platform import Platform, PlatformError
from agents.platforms.document import read_reply, turn_document
from willow.net import http_client
from willow.validation import Input


class Custom(Platform):
    """The harness keeps its own history."""

    name = "custom"
    label = "Custom"
    noun = "harness"
    signs_turns = True
    sends_history = False

    class Config(Input):
        url: http_client.UserUrl = Field(title="Harness address", description="Each turn is posted here.")
        gateway_url: http_client.UserUrl | None = Field(
            None, title="Run gateway", description="Takes the turns instead, without Willow's tools or Meetings."
        )

    def own_tools_in_meetings(self, agent: Agent) -> str:
        return "Tools built into your harness remain, and anyone in the call can ask for them without approval."

    def run(self, briefing: Briefing) -> Reply | Later:
        agent, turn, now = briefing.agent, briefing.turn, timezone.now()
        body = turn_document(briefing, with_history=self.sends_history)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": str(turn.public_id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(
                Webhook(each).sign(str(turn.public_id), now, body) for each in agent.signing_secrets
            ),
        }
        url = agent.config.get("gateway_url") or agent.config["url"]
        try:
            answer = http_client.send("POST", url, body=body, headers=headers, timeout=briefing.seconds_left)
        except http_client.Unanswered as why:
            raise PlatformError(str(why), passing=True) from None
        if answer.status == 202:
            return Later()
        if not answer.ok:
            raise PlatformError.for_status(answer.status)
        return read_reply(answer.json(), briefing.output)


class CustomManaged(Custom):
    """Willow keeps the history, so the harness need keep nothing."""

    name = "custom_managed"
    label = "Custom Managed"
    sends_history = True
