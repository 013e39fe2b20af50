"""Custom: the customer's own harness gets each turn as a signed JSON POST. docs/harness.md is the contract."""

from typing import Any

import orjson
from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError
from standardwebhooks import Webhook

from agents.briefing import Briefing, Later, Reply
from agents.platforms.base import Platform, PlatformError, uses_run_gateway
from agents.tokens import token_for
from willow import outbound
from willow.validation import Input

EXPECTED = 'a JSON object such as {"text": "..."}'


def turn_document(briefing: Briefing) -> dict[str, Any]:
    turn = briefing.turn
    document = {
        "version": 1,
        "turn_id": turn.public_id,
        "session_key": turn.session.key,
        "kind": turn.kind,
        "text": turn.text,
        "author": {"name": turn.author_name, "verified": turn.author_verified},
        "acting_as": {"email": turn.member.email},
        "instructions": briefing.instructions,
        "memory": briefing.memory,
        "max_reply_chars": briefing.max_reply_chars,
        "meeting": None,
        **(briefing.material.as_data() if briefing.material else {}),
        "reply_url": f"{settings.BASE_URL}/hooks/turns/{turn.public_id}",
        "deadline": turn.deadline,
    }
    if not uses_run_gateway(briefing.agent):
        document["tools"] = {"mcp_url": f"{settings.BASE_URL}/mcp", "token": token_for(turn)}
    return document


def read_reply(body: object, output: type[BaseModel] | None) -> Reply:
    if not isinstance(body, dict) or not body.keys() & {"text", "output"}:
        raise PlatformError(f"its answer was not {EXPECTED}")
    if not isinstance(text := body.get("text"), str | None):
        raise PlatformError("its `text` was not a string or null")
    if output is None or body.get("output") is None:
        return Reply(text)
    try:
        return Reply(text, output.model_validate(body["output"]))
    except ValidationError:
        raise PlatformError("its `output` did not fit the schema") from None


class Custom(Platform):
    name = "custom"
    label = "Custom"
    noun = "harness"
    signs_turns = True

    class Config(Input):
        url: outbound.UserUrl = Field(title="Harness address", description="Each turn is posted here.")
        gateway_url: outbound.UserUrl | None = Field(
            None, title="Run gateway", description="Takes the turns instead, without Willow's tools or Meetings."
        )

    def run(self, briefing: Briefing) -> Reply | Later:
        agent, turn, now = briefing.agent, briefing.turn, timezone.now()
        body = orjson.dumps(turn_document(briefing), option=orjson.OPT_UTC_Z)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": str(turn.public_id),
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(agent.signing_secret).sign(str(turn.public_id), now, body),
        }
        url = agent.config.get("gateway_url") or agent.config["url"]
        try:
            answer = outbound.send("POST", url, body=body, headers=headers, timeout=briefing.seconds_left)
        except outbound.Unanswered as why:
            raise PlatformError(str(why), passing=True) from None
        if answer.status == 202:
            return Later()
        if not answer.ok:
            raise PlatformError(f"it answered {answer.status}", passing=answer.status >= 500 or answer.status == 429)
        return read_reply(answer.json(), briefing.output)
