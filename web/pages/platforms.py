"""The "Test connection" button on an agent's settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from agents.access import find_agent
from agents.models import Agent
from agents.platform import platforms
from agents.platforms.connection import test_connection
from web.views import PageRequest
from willow.orgs.models import Member


def try_platform(request: PageRequest, slug: str) -> HttpResponse:
    verdict = test_connection(request.user, find_agent(request.user, slug))
    if verdict.ok:
        messages.success(request, f"The connection works. {verdict.detail}")
    else:
        messages.error(request, verdict.detail)
    return redirect("agent_settings", slug)


urlpatterns = [path("agents/<slug:slug>/test", require_POST(try_platform), name="test_connection")]


def panel(member: Member, agent: Agent) -> dict[str, object]:
    return {"agent": agent, "platform": platforms[agent.platform].label}
