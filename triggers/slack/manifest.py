"""The description from which Slack makes an agent's app."""

from urllib.parse import quote, urlsplit

import orjson
from django.conf import settings

from agents.models import Agent
from triggers.slack.client import Json
from triggers.slack.install import events_url

PLACES = ("channels", "groups", "im", "mpim")
SCOPES = (
    "app_mentions:read",
    "chat:write",
    "im:write",
    "users:read",
    "users:read.email",
    *(f"{place}:history" for place in PLACES),  # follow-ups, "join this", and finding a post again
    *(f"{place}:read" for place in PLACES),  # whether another company can read a channel
)
EVENTS = (
    "app_mention",
    *(f"message.{place}" for place in PLACES),
    "app_uninstalled",
    "tokens_revoked",
    "channel_id_changed",
)


def manifest(agent: Agent, *, socket_mode: bool = False) -> Json:
    address = {} if socket_mode else {"request_url": events_url(agent.pk)}
    return {
        "display_information": {"name": agent.name[:35], "description": "An AI agent that can attend your calls."},
        "features": {
            "bot_user": {"display_name": agent.name[:80] if _is_plain(agent.name) else agent.slug},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
        },
        "oauth_config": {"scopes": {"bot": SCOPES}},
        "settings": {
            "event_subscriptions": {**address, "bot_events": EVENTS},
            "interactivity": {**address, "is_enabled": True},
            "socket_mode_enabled": socket_mode,
            "token_rotation_enabled": False,
        },
    }


def _is_plain(name: str) -> bool:
    """Whether Slack can make a user name of it."""
    return name.isascii() and all(character.isalnum() or character in " -_." for character in name)


def creation_link(agent: Agent, *, socket_mode: bool = False) -> str:
    host = "api.slack-gov.com" if urlsplit(settings.SLACK_API_URL).hostname == "slack-gov.com" else "api.slack.com"
    filled_in = quote(orjson.dumps(manifest(agent, socket_mode=socket_mode)), safe="")
    return f"https://{host}/apps?new_app=1&manifest_json={filled_in}"
