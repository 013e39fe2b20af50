"""Calls to a Looped Meet instance, and the names that it shares with Willow."""

import orjson

from agents.models import Session, Trigger
from willow.net import http_client

KIND = "meet"
TEXT_CHANNEL = "meet-text-"
MAX_REPLY_CHARS = 8000


def call(trigger: Trigger, name: str, body: dict[str, str]) -> http_client.Answer:
    headers = {"Authorization": f"Bearer {trigger.settings['registration_token']}", "Content-Type": "application/json"}
    url = f"{trigger.settings['url'].rstrip('/')}/api/agents/{name}"
    return http_client.send("POST", url, body=orjson.dumps(body), headers=headers)


def channel_of(session: Session) -> str | None:
    """None for a meeting's room, which Meet lets nobody post to."""
    conversation: str = session.place["conversation"]
    return conversation.removeprefix(TEXT_CHANNEL) if conversation.startswith(TEXT_CHANNEL) else None
