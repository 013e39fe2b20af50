"""The operator tries a real call, step by step."""

from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path
from pydantic import Field

from meetings.features.trial_call import starting, steps
from meetings.features.trial_call.models import TrialCall
from triggers.web_chat.sessions import page_session
from web.forms import Form, about
from web.pages.meetings.joining import agents_to_bring
from web.views import PageRequest
from willow.errors import Forbidden, NotFound
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input


class NewTrial(Input):
    url: Text = Field(max_length=8000, title="Meeting link", description="Of a call that you have open, as its host.")
    agent: Text = Field("", max_length=60)


def new_trial(request: PageRequest) -> HttpResponse:
    if not (member := request.user).is_operator:
        raise Forbidden("Only the operator of this installation can do that.")
    form = Form(NewTrial, request)
    form.offer("agent", agents_to_bring(member))
    if form.submitted:
        with form, atomic():
            new = form.cleaned()
            session = page_session(starting.agent_for(member, new.agent), member)
            with about("url"):
                return redirect("trial_call", starting.start(session, new.url).pk)
    return render(request, "web/settings/new_trial_call.html", {"form": form}, status=form.status)


def _find(request: PageRequest, meeting_id: UUID) -> TrialCall:
    if trial := TrialCall.objects.filter(pk=meeting_id, meeting__bringer=request.user, meeting__deleted=False).first():
        return trial
    raise NotFound("There is no such trial call.")


def trial_call(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    found = steps.steps(trial := _find(request, meeting_id))
    context = {"trial": trial, "steps": found, "over": steps.is_over(found)}
    return render(request, "web/settings/trial_call.html", context)


def report(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    saved = {"Content-Disposition": 'attachment; filename="willow-trial-call.json"'}
    return JsonResponse(steps.report(_find(request, meeting_id)), json_dumps_params={"indent": 2}, headers=saved)


urlpatterns = [
    path("settings/set-up/calls", new_trial, name="new_trial_call"),
    path("settings/set-up/calls/<uuid:meeting_id>", trial_call, name="trial_call"),
    path("settings/set-up/calls/<uuid:meeting_id>/report", report, name="trial_call_report"),
]
