"""Everything that Willow serves."""

from django.urls import include, path, re_path

from agents.platforms.replies import late_reply
from meetings.webhooks import provider_webhook
from willow import views
from willow.api.root import api

ROUTERS = [
    "willow.api.members",
    "agents.api.agents",
    "agents.api.conversations",
    "agents.platforms.api",
    "agents.tools.api.connections",
    "agents.tools.api.approvals",
    "agents.tools.api.memory",
    "meetings.api.meetings",
    "meetings.rehearsal.api",
    "meetings.api.notes",
    "meetings.api.imports",
    "meetings.features.action_items.api",
    "meetings.features.digests.api",
    "meetings.features.preparation.api",
    "meetings.features.steps.api",
    "meetings.features.advisors.api",
    "meetings.features.spoken_questions.api",
    "meetings.features.voice.api",
    "meetings.features.bridge.api",
    "meetings.features.webhooks.api",
    "meetings.features.private_questions.api",
    "meetings.features.search.api",
    "meetings.features.teams.api",
    "triggers.api.api",
    "triggers.email.api",
    "triggers.own_calendar.api",
    "operations.api",
    "operations.leaving.api",
    "operations.privacy.api",
    "web.inviting",
]
# Modules with `urlpatterns`.
MACHINES = ["agents.tools.urls", "triggers.email.urls", "triggers.slack.urls", "operations.urls"]
PAGES = [
    "web.pages.action_items",
    "web.pages.agents",
    "web.pages.approvals",
    "web.pages.assistants",
    "web.pages.ask",
    "web.pages.calendars",
    "web.pages.imports",
    "web.pages.inbox",
    "web.pages.installation",
    "web.pages.inviting",
    "web.pages.live",
    "web.pages.mail",
    "web.pages.meetings",
    "web.pages.members",
    "web.pages.memory",
    "web.pages.model",
    "web.pages.notes",
    "web.pages.operations",
    "web.pages.plans",
    "web.pages.platforms",
    "web.pages.privacy",
    "web.pages.profile",
    "web.pages.recaps",
    "web.pages.search",
    "web.pages.signin",
    "web.pages.steps",
    "web.pages.teams",
    "web.pages.tools",
    "web.pages.trial_call",
    "web.pages.upcoming",
    "web.pages.usage",
    "web.pages.voice",
    "web.pages.webhooks",
]

for module in ROUTERS:
    api.add_router("", f"{module}.router")

urlpatterns = [
    path("api/v1/", api.urls),
    path("hooks/turns/<uuid:turn_id>", late_reply),
    re_path(r"^hooks/(?P<provider_name>\w+)/?$", provider_webhook),
    *(path("", include(module)) for module in MACHINES + PAGES),
    re_path("^api/v1/", views.unknown_call),
    path("healthz", views.health),
]
handler500 = views.handler500
