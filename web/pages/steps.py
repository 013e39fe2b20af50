"""What a member wants before and after their meetings, and the approval of a meeting's steps."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.tools.approvals.wording import exact
from meetings.core import access, templates
from meetings.features.digests import choices
from meetings.features.steps import changes, choosing
from meetings.features.steps.api import StepsDecision
from meetings.features.steps.models import Run, Step
from meetings.models import Meeting
from web.forms import Form
from web.views import PageRequest, done
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.validation import validate


def before_and_after(request: PageRequest) -> HttpResponse:
    member = request.user
    form = Form(choices.Digests, request, dict(choices.digests_of(member)))
    if form.submitted:
        with form:
            choices.choose(member, form.cleaned())
            return done(request, "Saved.", "before_and_after")
    steps, names = list(choosing.steps_of(member)), dict(templates.choices(member.organization_id))
    in_series = Meeting.objects.filter(series__in={step.series for step in steps} - {""}, bringer=member)
    titles = dict(in_series.exclude(title="").order_by("starts_at").values_list("series", "title"))

    def where(step: Step) -> str:
        if step.series:
            return f"The series of “{titles[step.series]}”" if step.series in titles else "A series"
        return f"The template {names[step.template]}" if step.template in names else "A template that was deleted"

    context = {"form": form, "steps": [(step, where(step)) for step in steps]}
    return render(request, "web/steps/list.html", context, status=form.status)


def _offer_tools(form: Form[Any], member: Member) -> None:
    if tools := choosing.tools_of(member):
        form.offer("allowed_tools", [(name, name) for name in tools])
    else:
        del form.fields["allowed_tools"]


def new_step(request: PageRequest, meeting_id: UUID | None = None) -> HttpResponse:
    """With a meeting, for its series."""
    member = request.user
    if meeting_id:
        access.require_bringer(member, access.find_meeting(member, meeting_id))
    form = Form(choosing.NewStep, request, only=["text", *["template"] * (not meeting_id), "allowed_tools"])
    if not meeting_id:
        form.offer("template", templates.choices(member.organization_id))
    _offer_tools(form, member)
    if form.submitted:
        with form:
            choosing.add_step(member, form.cleaned(meeting_id=meeting_id))
            return done(request, "The step is added.", "before_and_after")
    return render(request, "web/steps/step.html", {"form": form, "for_series": meeting_id}, status=form.status)


def step(request: PageRequest, step_id: UUID) -> HttpResponse:
    found = choosing.find_step(member := request.user, step_id)
    if "remove" in request.POST:
        choosing.remove_step(member, found)
        return done(request, "The step is removed.", "before_and_after")
    form = Form(choosing.Allowed, request, {"allowed_tools": [tool.name for tool in found.allowed.all()]})
    _offer_tools(form, member)
    if form.submitted:
        with form:
            choosing.allow(member, found, form.cleaned())
            return done(request, "Saved.", "before_and_after")
    return render(request, "web/steps/step.html", {"form": form, "step": found}, status=form.status)


@require_POST
def decide(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    ticked = validate(StepsDecision, {"allow": [] if "refuse" in request.POST else request.POST.getlist("allow")})
    try:
        messages.success(request, changes.decide(request.user, meeting, ticked.allow))
    except Conflict as too_late:
        messages.error(request, str(too_late))
    return redirect("meeting", meeting_id)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    if meeting.bringer_id != member.pk or not (run := Run.objects.filter(meeting=meeting).first()):
        return None
    held = [
        (each, exact(each.call.arguments), changes.outcome(each), changes.caution(each))
        for each in changes.changes_of(run)
    ]
    return {"run": run, "changes": held}


urlpatterns = [
    path("settings/before-and-after", before_and_after, name="before_and_after"),
    path("settings/before-and-after/new-step", new_step, name="new_step"),
    path("settings/before-and-after/steps/<uuid:step_id>", step, name="step"),
    path("meetings/<uuid:meeting_id>/new-step", new_step, name="new_series_step"),
    path("meetings/<uuid:meeting_id>/steps", decide, name="decide_steps"),
]
