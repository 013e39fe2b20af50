"""A harness runs the loop at AWS, with Willow as one of its MCP servers."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from botocore.exceptions import EventStreamError
from django.utils import timezone

from agents.briefing import Briefing, Reply
from agents.platform import PlatformError, mcp_url
from agents.platforms.agentcore import holding
from agents.platforms.agentcore.aws import Call, NotThere, client_for, qualifier
from agents.platforms.models import Conversation
from agents.platforms.prompts import read_answer, write_prompt
from agents.tokens import conversation_token, token_for

SERVER = "willow"
ONLY_WILLOWS_TOOLS = {"allowedTools": [f"@{SERVER}"], "skills": []}
# AWS ends a session that has been idle for 15 minutes, and without a memory nothing of it is left.
IDLE = timedelta(minutes=14)
ENDINGS = {
    "max_tokens": "its answer was too long",
    "max_iterations_exceeded": "it took too many steps",
    "timeout_exceeded": "it took too long to answer",
    "content_filtered": "its content filter stopped the answer",
    "model_context_window_exceeded": "the conversation is too long for its model",
}


def warm_up(config: dict[str, Any]) -> None:
    client_for(config)


def check(briefing: Briefing) -> str:
    """Runs a turn and erases it, since a policy may let a key see the harness and do neither."""
    config, session = briefing.agent.config, str(briefing.turn.public_id)
    name = _describe(config)["harnessName"]
    tools = {"tools": [_willow_server(token_for(briefing.turn))], **ONLY_WILLOWS_TOOLS}
    try:
        _last_message(_invocation(briefing, session, session, briefing.turn.text, tools).make())
    finally:
        _forget(config, session, [session])
    return f"The harness {name} took a test turn."


def start(conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
    if again and holding.is_held(conversation):
        return
    config, turn = conversation.config, briefing.turn
    # A warm session may keep the header that it first saw, so one token serves all its turns.
    tools: dict[str, Any] = {"tools": [_willow_server(conversation_token(conversation.pk))]}
    if conversation.guarded:
        tools |= ONLY_WILLOWS_TOOLS
    else:  # an override replaces a whole list
        own = _describe(config)
        tools["tools"] += [tool for tool in own.get("tools", []) if tool.get("name") != SERVER]
        tools["allowedTools"] = [*(own.get("allowedTools") or ["*"]), f"@{SERVER}"]
    # Memory follows the actor and has no switch, so "off" is an actor that nothing else will ever use.
    actor = str(turn.member_id if briefing.memory and not conversation.guarded else conversation.pk)
    actors = conversation.remote.get("actors", [])
    remembered = actors[-1:] == [actor] and timezone.now() - conversation.used_at < IDLE
    conversation.note(actors=[*(each for each in actors if each != actor), actor])
    prompt, told = write_prompt(briefing, conversation.told if remembered else {})
    conversation.run = {"told": told}
    call = _invocation(briefing, str(conversation.pk), actor, prompt, tools)
    holding.hold(conversation, briefing, call, _last_message)


def look(conversation: Conversation, briefing: Briefing) -> Reply | None:
    text = holding.result(conversation)
    return None if text is None else read_answer(text, briefing.output)


def erase(conversation: Conversation) -> None:
    """Deletes the session's events from the harness's memory. Nothing can stop a run, which has its own time limit."""
    _forget(conversation.config, str(conversation.pk), conversation.remote.get("actors", []))


def _willow_server(token: str) -> dict[str, Any]:
    server = {"url": mcp_url(), "headers": {"Authorization": f"Bearer {token}"}}
    return {"type": "remote_mcp", "name": SERVER, "config": {"remoteMcp": server}}


def _invocation(briefing: Briefing, session: str, actor: str, prompt: str, tools: dict[str, Any]) -> Call:
    config = briefing.agent.config
    return Call(
        config,
        "invoke_harness",
        harnessArn=config["arn"],
        runtimeSessionId=session,
        actorId=actor,
        timeoutSeconds=round(briefing.seconds_left),
        messages=[{"role": "user", "content": [{"text": prompt}]}],
        **tools,
        **qualifier(config),
    )


def _forget(config: dict[str, Any], session: str, actors: list[str]) -> None:
    with suppress(NotThere):
        memories = [each["arn"] for each in _describe(config).get("memory", {}).values() if "arn" in each]
        for memory in memories:
            for actor in actors:
                where = {"memoryId": memory.rpartition("/")[2], "actorId": actor, "sessionId": session}
                with suppress(NotThere):
                    for event_id in _event_ids(config, where):
                        Call(config, "delete_event", eventId=event_id, **where).make()


def _event_ids(config: dict[str, Any], where: dict[str, Any]) -> list[str]:
    ids, cursor = [], dict[str, Any]()
    while True:
        page = Call(config, "list_events", includePayloads=False, maxResults=100, **where, **cursor).make()
        ids += [event["eventId"] for event in page["events"]]
        if not page.get("nextToken"):
            return ids
        cursor = {"nextToken": page["nextToken"]}


def _describe(config: dict[str, Any]) -> Any:
    return Call(config, "get_harness", control=True, harnessId=config["arn"].rpartition("/")[2]).make()["harness"]


def _last_message(answer: dict[str, Any]) -> str:
    parts, reason = list[str](), None
    try:
        for event in answer["stream"]:
            match event:
                case {"messageStart": _}:
                    parts, reason = [], None
                case {"contentBlockDelta": {"delta": {"text": text}}}:
                    parts.append(text)
                case {"messageStop": {"stopReason": stopped}}:
                    reason = stopped
    except EventStreamError:
        raise PlatformError("its run failed") from None
    if reason != "end_turn":
        raise PlatformError(ENDINGS.get(reason or "", "it stopped without an answer"))
    return "".join(parts)
