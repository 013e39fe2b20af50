"""A meeting's plan, and last time. Both are its bringer's alone."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from meetings.core import access
from meetings.features.preparation import plans
from meetings.features.preparation.last_time import last_time
from meetings.features.steps.choosing import steps_for
from meetings.models import Meeting, State
from web.forms import Form
from web.views import PageRequest, done
from willow.orgs.models import Member


def plan(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_bringer(request.user, meeting)
    given = plans.as_given(meeting)
    from_calendar = bool(meeting.series and not given.series)
    shown = [name for name in plans.PlanChange.model_fields if name != "series" or not from_calendar]
    form = Form(plans.PlanChange, request, dict(given), only=shown)
    if form.submitted:
        with form:
            typed = form.cleaned()  # a field that was left blank is cleared
            plans.change_plan(request.user, meeting, plans.PlanChange(**{name: getattr(typed, name) for name in shown}))
            return done(request, "The plan is saved.", "meeting", meeting_id)
    found = last_time(meeting, ~Q(pk=meeting_id))
    context = {"meeting": meeting, "form": form, "steps": steps_for(meeting), "last_time": found}
    return render(request, "web/plans/plan.html", context, status=form.status)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    if meeting.bringer_id != member.pk or meeting.erased:
        return None
    if meeting.state not in Meeting.OPEN:
        return {}
    # A live page may be asked for every second, so it leaves last time to the plan's own page.
    found = last_time(meeting, Q()) if meeting.state == State.SCHEDULED else None
    return {"plan": plans.plan_of(meeting), "last_time": found}


urlpatterns = [path("meetings/<uuid:meeting_id>/plan", plan, name="plan")]
