"""Cursor Cloud Agents, through its v1 API. An agent there is a conversation, and a run is a turn."""

from collections.abc import Collection
from typing import Any
from urllib.parse import quote

import orjson
from pydantic import Field

from agents.briefing import Briefing, Reply
from agents.models import Agent
from agents.platform import Key, PlatformError, mcp_url
from agents.platforms.models import Conversation
from agents.platforms.prompts import read_answer, write_prompt
from agents.platforms.remote import ConversationGone, RemotePlatform
from agents.tokens import token_for
from willow.net import http_client
from willow.text import Text
from willow.validation import Input

ADDRESS = "https://api.cursor.com"
ENDINGS = {"ERROR": "its run failed", "CANCELLED": "its run was cancelled", "EXPIRED": "its run expired"}


class Cursor(RemotePlatform):
    name = "cursor"
    label = "Cursor"
    poll_seconds = 3

    class Config(Input):
        api_key: Key = Field(repr=False, title="API key")
        model: Text = Field("", max_length=200, description="Empty for Cursor's default.")
        repository: str = Field(
            "", pattern=r"^(https://\S{1,500})?$", description="Its https address. Left out wherever a meeting is read."
        )
        branch: Text = Field("", max_length=200)
        base_url: http_client.UserUrl | None = Field(None, title="API address", description="Only if you use a proxy.")

    def own_tools_in_meetings(self, agent: Agent) -> str:
        return (
            "Cursor's shell, file and web tools cannot be switched off, nor what your Cursor account adds. "
            "Anyone in the call can ask for them without approval, though the repository is left out."
        )

    def check(self, briefing: Briefing) -> str:
        _call(briefing.agent.config, "GET", "/me")
        return "Cursor accepted the key."

    def start(self, conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
        config, before = conversation.config, conversation.remote.get("run")
        if again and (latest := _latest_run(conversation)) and latest != conversation.run.get("follows"):
            conversation.note(run=latest)
            return
        prompt, told = write_prompt(briefing, conversation.told)
        conversation.set(run={"told": told, "follows": before})
        headers = {"Authorization": f"Bearer {token_for(briefing.turn)}"}
        body: dict[str, Any] = {
            "prompt": {"text": prompt},
            "mcpServers": [{"name": "willow", "type": "http", "url": mcp_url(), "headers": headers}],
        }
        if before:
            answer = _call(config, "POST", f"{_path(conversation)}/runs", body, expect=[404, 409])
        else:
            answer = _call(config, "POST", "/agents", body | _launch(conversation, briefing), expect=[409])
        if answer.status == 404:
            raise ConversationGone
        if answer.status == 409:
            raise PlatformError("it was busy with another run", passing=True)
        match answer.json():
            case {"run": {"id": str(run_id)}}:
                conversation.note(run=run_id)
            case _:
                raise PlatformError("its answer held no run", passing=True)

    def look(self, conversation: Conversation, briefing: Briefing) -> Reply | None:
        match _call(conversation.config, "GET", _run_path(conversation)).json():
            case {"status": "FINISHED"} as run:
                return read_answer(str(run.get("result") or ""), briefing.output)
            case {"status": str(status)} if status in ENDINGS:
                raise PlatformError(ENDINGS[status])
        return None

    def erase(self, conversation: Conversation) -> None:
        if conversation.turn_id and conversation.remote:
            _call(conversation.config, "POST", f"{_run_path(conversation)}/cancel", expect=[404, 409])
        _call(conversation.config, "DELETE", _path(conversation), expect=[404])


def _launch(conversation: Conversation, briefing: Briefing) -> dict[str, Any]:
    config = conversation.config
    # Its id is ours, so a launch that is repeated makes no second agent.
    fields: dict[str, Any] = {"agentId": f"bc-{conversation.pk}", "name": briefing.turn.session.key[:100]}
    if model := config.get("model"):
        fields["model"] = {"id": model}
    if (repository := config.get("repository")) and not conversation.guarded:
        fields["repos"] = [{"url": repository, **({"startingRef": config["branch"]} if "branch" in config else {})}]
    return fields


def _latest_run(conversation: Conversation) -> str | None:
    match _call(conversation.config, "GET", _path(conversation), expect=[404]).json():
        case {"latestRunId": str(run_id)}:
            return run_id
    return None


def _path(conversation: Conversation) -> str:
    return f"/agents/bc-{conversation.pk}"


def _run_path(conversation: Conversation) -> str:
    return f"{_path(conversation)}/runs/{quote(conversation.remote['run'], safe='')}"


def _call(
    config: dict[str, Any], method: str, path: str, body: object = None, *, expect: Collection[int] = ()
) -> http_client.Answer:
    url = f"{config.get('base_url', ADDRESS).rstrip('/')}/v1{path}"
    headers = {"Authorization": f"Bearer {config['api_key']}", **({"Content-Type": "application/json"} if body else {})}
    try:
        data = orjson.dumps(body) if body else None
        answer = http_client.send(method, url, body=data, headers=headers, timeout=60, has_codes=True)
    except http_client.Unanswered as why:
        raise PlatformError(str(why), passing=True) from None
    if answer.ok or answer.status in expect:
        return answer
    raise PlatformError.for_status(answer.status)
