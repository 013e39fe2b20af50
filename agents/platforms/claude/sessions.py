"""A conversation as a Claude session, and a turn as the events that follow its message."""

from contextlib import suppress
from typing import Any

from anthropic.types.beta import BetaManagedAgentsAgentWithOverridesParams
from anthropic.types.beta.sessions import BetaManagedAgentsEventParams, BetaManagedAgentsSessionEvent

from agents.briefing import Briefing, Reply
from agents.platform import PlatformError, mcp_url
from agents.platforms.claude.client import NotThere, api, call
from agents.platforms.models import Conversation
from agents.platforms.prompts import heading, read_answer, write_prompt
from agents.platforms.remote import ConversationGone
from agents.tokens import conversation_token
from willow.secrets import fingerprint, keys

SERVER = "willow"
NOBODY_TO_ASK = "Nobody can confirm or run this tool here. Answer without it."
ENDINGS = {
    "retries_exhausted": "its model kept failing",
    "refusal": "its model declined to answer",
    "budget_reached": "its budget is spent",
}
FOLLOWED: Any = [
    *("agent.message", "agent.tool_use", "agent.mcp_tool_use", "agent.custom_tool_use"),
    *("user.tool_confirmation", "user.custom_tool_result", "session.status_idle", "session.status_terminated"),
]


def warm_up(config: dict[str, Any]) -> None:
    api(config)


def check(config: dict[str, Any]) -> str:
    agent = call(api(config).agents.retrieve(config["agent_id"]))
    call(api(config).environments.retrieve(config["environment_id"]))
    return f"Found the agent {agent.name} and its environment."


def start(conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
    if "session" not in conversation.remote:
        _open(conversation, briefing)
    elif conversation.remote["signed_by"] not in map(fingerprint, keys()):
        raise ConversationGone  # the key that signed its token has been retired
    elif not _is_alive(conversation):
        raise ConversationGone
    elif again and _has_message(conversation, briefing):
        return
    prompt, told = write_prompt(briefing, conversation.told)
    conversation.set(run={"told": told})
    _send(conversation, [{"type": "user.message", "content": [{"type": "text", "text": prompt}]}])


def _open(conversation: Conversation, briefing: Briefing) -> None:
    config, session = conversation.config, briefing.turn.session
    claude, agent = api(config), _agent(conversation)
    if "vault" not in conversation.remote:
        conversation.note(vault=call(claude.vaults.create(display_name=f"Willow {conversation.pk}")).id)
    vault = conversation.remote["vault"]
    if "credential" not in conversation.remote:
        # A changed credential reaches a live session only after a while, so one token serves all its turns.
        auth: Any = {"type": "static_bearer", "mcp_server_url": mcp_url(), "token": conversation_token(conversation.pk)}
        conversation.note(
            credential=call(claude.vaults.credentials.create(vault, auth=auth)).id, signed_by=fingerprint(keys()[0])
        )
    own_vault = not conversation.guarded and config.get("vault_id")
    store = not conversation.guarded and briefing.memory and config.get("memory_store_id")
    opening = claude.sessions.create(
        agent=agent,
        environment_id=config["environment_id"],
        vault_ids=[vault, own_vault] if own_vault else [vault],
        resources=[{"type": "memory_store", "memory_store_id": store, "access": "read_write"}] if store else [],
        metadata={"session_key": session.key},
    )
    conversation.note(session=call(opening).id)


def _agent(conversation: Conversation) -> BetaManagedAgentsAgentWithOverridesParams:
    agent_id = conversation.config["agent_id"]
    # Approvals are Willow's own affair; Claude's default would stall the turn to ask.
    policy = {"permission_policy": {"type": "always_allow"}}
    servers: list[Any] = [{"type": "url", "name": SERVER, "url": mcp_url()}]
    tools: list[Any] = [{"type": "mcp_toolset", "mcp_server_name": SERVER, "default_config": policy}]
    if conversation.guarded:
        return {"type": "agent_with_overrides", "id": agent_id, "mcp_servers": servers, "tools": tools, "skills": []}
    # An override replaces a whole list.
    own = call(api(conversation.config).agents.retrieve(agent_id))
    servers += [server.to_dict() for server in own.mcp_servers if server.name != SERVER]
    tools += [tool.to_dict() for tool in own.tools if getattr(tool, "mcp_server_name", "") != SERVER]
    return {"type": "agent_with_overrides", "id": agent_id, "mcp_servers": servers, "tools": tools}


def _is_alive(conversation: Conversation) -> bool:
    try:
        session = call(api(conversation.config).sessions.retrieve(conversation.remote["session"]))
    except NotThere:
        return False
    return session.status != "terminated" and not session.archived_at


def _has_message(conversation: Conversation, briefing: Briefing) -> bool:
    """Whether this turn's message arrived. Notes when Claude took it up, once it has."""
    events = api(conversation.config).sessions.events
    for event in call(events.list(conversation.remote["session"], types=["user.message"], order="desc", limit=1)).data:
        if event.type == "user.message" and _text(event.content).startswith(heading(briefing)):
            if event.processed_at:
                conversation.set(run={**conversation.run, "since": event.processed_at})
            return True
    return False


def look(conversation: Conversation, briefing: Briefing) -> Reply | None:
    if "since" not in conversation.run:
        _has_message(conversation, briefing)
    if "since" not in conversation.run:
        return None
    answer, refusals = "", dict[str, BetaManagedAgentsEventParams]()
    for event in call(_events_since(conversation)):
        if event.type == "agent.message":
            answer = _text(event.content) or answer
        elif event.type == "session.status_terminated":
            raise ConversationGone
        elif event.type == "session.status_idle" and event.stop_reason.type == "end_turn":
            return read_answer(answer, briefing.output)
        elif event.type == "session.status_idle" and event.stop_reason.type != "requires_action":
            raise PlatformError(ENDINGS.get(event.stop_reason.type, "it stopped without an answer"))
        else:
            _track_refusals(event, refusals)
    if refusals:
        _send(conversation, list(refusals.values()))
    return None


async def _events_since(conversation: Conversation) -> list[BetaManagedAgentsSessionEvent]:
    events, since = api(conversation.config).sessions.events, conversation.run["since"]
    return [each async for each in events.list(conversation.remote["session"], types=FOLLOWED, created_at_gt=since)]


def _track_refusals(event: BetaManagedAgentsSessionEvent, owed: dict[str, BetaManagedAgentsEventParams]) -> None:
    """The agent's own tools may wait for a person, or for a program that is not here."""
    if event.type == "user.tool_confirmation":
        owed.pop(event.tool_use_id, None)
    elif event.type == "user.custom_tool_result":
        owed.pop(event.custom_tool_use_id, None)
    elif getattr(event, "evaluated_permission", None) == "ask":
        owed[event.id] = {
            "type": "user.tool_confirmation",
            "tool_use_id": event.id,
            "result": "deny",
            "deny_message": NOBODY_TO_ASK,
        }
    elif event.type == "agent.custom_tool_use":
        owed[event.id] = {
            "type": "user.custom_tool_result",
            "custom_tool_use_id": event.id,
            "is_error": True,
            "content": [{"type": "text", "text": NOBODY_TO_ASK}],
        }


def erase(conversation: Conversation) -> None:
    claude, remote = api(conversation.config), conversation.remote
    # The token goes first: a session cannot be deleted until it has stopped.
    with suppress(NotThere):
        if "vault" in remote:
            call(claude.vaults.delete(remote["vault"]))
    with suppress(NotThere):
        if "session" in remote:
            if conversation.turn_id and _is_alive(conversation):
                _send(conversation, [{"type": "user.interrupt"}])
            call(claude.sessions.delete(remote["session"]))


def _send(conversation: Conversation, events: list[BetaManagedAgentsEventParams]) -> None:
    call(api(conversation.config).sessions.events.send(conversation.remote["session"], events=events))


def _text(blocks: list[Any]) -> str:
    return "".join(block.text for block in blocks if block.type == "text")
