"""The bringer previews what an outsider would get, and releases it."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from meetings.core import access
from meetings.models import Meeting
from triggers.email import release
from triggers.email.api import Cut, Release, preview
from web.forms import Form
from web.views import PageRequest, done
from willow.orgs.models import Member
from willow.validation import validate


def recaps(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    if request.method == "POST":
        asked = Form(Release, request).cleaned()
        told = release.release(request.user, str(meeting.pk), address=asked.address, present_as=asked.present_as)
        return done(request, told, "recaps", meeting.pk)
    cut = validate(Cut, {"present_as": request.GET.get("present_as", "")})
    context = {"meeting": meeting, "present_as": cut.present_as, "recap": preview(request.user, meeting, cut)}
    return render(request, "web/recaps/preview.html", context)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    waiting = release.waiting(meeting) if meeting.bringer_id == member.pk else None
    return {"waiting": [copy.address for copy in waiting]} if waiting else None


urlpatterns = [path("meetings/<uuid:meeting_id>/recaps", recaps, name="recaps")]
