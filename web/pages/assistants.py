"""Where a member lets an assistant of their own, such as ChatGPT or Claude, read their meetings, and takes it back."""

from uuid import UUID

from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.tools.oauth.discovery import AUTHORIZE
from web.views import PageRequest, done, leads_elsewhere
from willow.orgs import assistants


@leads_elsewhere
def consent(request: PageRequest) -> HttpResponse:
    from agents.tools.oauth.server import Consent  # a server that no assistant calls does not load oauthlib

    asked = Consent(request.user, request.GET)
    if request.method == "POST":
        return HttpResponseRedirect(asked.allow() if request.POST.get("decision") == "allow" else asked.refuse())
    context = {"assistant": asked.assistant, "is_local": asked.assistant.redirect_uri.startswith("http:")}
    return render(request, "web/consent.html", context)


@require_POST
def revoke_assistant(request: PageRequest, assistant_id: UUID) -> HttpResponse:
    assistants.revoke(request.user, assistant_id)
    return done(request, "That assistant can no longer read your meetings.", "keys")


urlpatterns = [
    path(AUTHORIZE, consent),
    path("settings/assistants/<uuid:assistant_id>/revoke", revoke_assistant, name="revoke_assistant"),
]
