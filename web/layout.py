"""The menus, and the sections that other subjects add to a meeting's page and to an agent's settings."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from agents.access import may_manage, may_use
from operations import failures
from web.pages import (
    action_items,
    approvals,
    imports,
    live,
    operations,
    plans,
    platforms,
    privacy,
    recaps,
    steps,
    voice,
)
from willow.orgs.models import Member


class Link(NamedTuple):
    label: str
    # A URL's name. In the agent's menu it takes the slug.
    view: str
    # Given the member and, in the agent's menu, the agent.
    shown: Callable[..., bool] = lambda *_: True


class Panel(NamedTuple):
    template: str
    # Given the member and the meeting or agent. None hides the panel.
    context: Callable[[Member, Any], dict[str, Any] | None]


is_admin, is_operator = attrgetter("is_admin"), attrgetter("is_operator")

MENUS = {
    "main": [
        Link("Meetings", "meetings"),
        Link("Upcoming", "upcoming"),
        Link("Inbox", "inbox"),
        Link("Action items", "action_items"),
        Link("Ask", "ask_across"),
        Link("Search", "search"),
        Link("Teams", "teams"),
        Link("Agents", "agents"),
        Link("Tools", "connections"),
        Link("Settings", "settings"),
    ],
    "settings": [
        Link("Profile", "profile"),
        Link("Before and after", "before_and_after"),
        Link("Calendars", "calendars"),
        Link("API keys", "keys"),
        Link("Memory", "memory"),
        Link("Webhooks", "webhooks"),
        Link("Your data", "your_data"),
        Link("Members", "members", is_admin),
        Link("Notes", "notes_settings", is_admin),
        Link("Mail", "mail_policy", is_admin),
        Link("Retention", "retention", is_admin),
        Link("Privacy requests", "erasures", is_admin),
        Link("Usage", "usage", failures.may_see),
        Link("Audit log", "audit_log", is_admin),
        Link("Failing work", "failing_work", failures.may_see),
        Link("Set-up", "set_up", is_operator),
        Link("Model", "model", is_operator),
        Link("Organizations", "organizations", is_operator),
    ],
    "agent": [
        Link("Chat", "chat", may_use),
        Link("Triggers", "triggers"),
        Link("Settings", "agent_settings", may_manage),
    ],
}
PANELS = {
    "meeting": [
        Panel("web/imports/panel.html", imports.panel),
        Panel("web/steps/panel.html", steps.panel),
        Panel("web/action_items/panel.html", action_items.panel),
        Panel("web/plans/panel.html", plans.panel),
        Panel("web/tools/meeting_approvals.html", approvals.panel),
        Panel("web/live/asking.html", live.asking_panel),
        Panel("web/voice/panel.html", voice.panel),
        Panel("web/live/advisors.html", live.advising_panel),
        Panel("web/recaps/panel.html", recaps.panel),
        Panel("web/privacy/panel.html", privacy.panel),
    ],
    "agent": [
        Panel("web/operations/signing_secret.html", operations.panel),
        Panel("web/agents/test_connection.html", platforms.panel),
    ],
}
