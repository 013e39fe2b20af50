"""A runtime's container is a harness like any other: it gets the turn of docs/harness.md, with its history."""

from contextlib import suppress
from typing import Any

import orjson

from agents.briefing import Briefing, Later, Reply
from agents.platform import PlatformError
from agents.platforms.agentcore import holding
from agents.platforms.agentcore.aws import Call, NotThere, qualifier
from agents.platforms.document import EXPECTED, read_reply, turn_document
from agents.platforms.models import Conversation


def check(briefing: Briefing) -> str:
    if (body := _body(_invocation(briefing, briefing.turn.public_id).make())) != "later":
        read_reply(body, None)
    return "The runtime took a test turn."


def start(conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
    if not (again and holding.is_held(conversation)):
        holding.hold(conversation, briefing, _invocation(briefing, conversation.pk), _body)


def look(conversation: Conversation, briefing: Briefing) -> Reply | Later | None:
    if (body := holding.result(conversation)) is None:
        return None
    return Later() if body == "later" else read_reply(body, briefing.output)


def erase(conversation: Conversation) -> None:
    """Stopping a session discards its machine, with all that was in its memory and on its disk."""
    config = conversation.config
    where = {"agentRuntimeArn": config["arn"], "runtimeSessionId": str(conversation.pk), **qualifier(config)}
    with suppress(NotThere):
        Call(config, "stop_runtime_session", **where).make()


def _invocation(briefing: Briefing, session_id: object) -> Call:
    config = briefing.agent.config
    return Call(
        config,
        "invoke_agent_runtime",
        agentRuntimeArn=config["arn"],
        runtimeSessionId=str(session_id),
        contentType="application/json",
        accept="application/json",
        payload=turn_document(briefing, with_history=True),
        **qualifier(config),
    )


def _body(answer: dict[str, Any]) -> object:
    try:
        body = None if answer["statusCode"] == 202 else orjson.loads(answer["response"].read())
    except orjson.JSONDecodeError:
        body = None
    # AWS's own server for containers can only answer 200, so a late reply can be announced in the body too.
    if answer["statusCode"] == 202 or body == {"later": True}:
        return "later"
    if not isinstance(body, dict):
        raise PlatformError(f"its answer was not {EXPECTED}")
    return body
