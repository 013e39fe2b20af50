"""An agent's voice: its preview, the bringer's controls, and the rehearsal room's sound."""

import base64
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from agents.access import find_agent
from meetings.core import access
from meetings.features.voice import controls, permits, speech
from meetings.models import Meeting
from web.views import PageRequest, done
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.validation import Invalid, validate


@require_POST
def preview(request: PageRequest, slug: str) -> HttpResponse:
    try:
        mp3 = controls.preview(request.user, find_agent(request.user, slug), request.POST.get("voice", "").strip())
    except speech.SpeechFailed as why:
        return HttpResponse(str(why), "text/plain; charset=utf-8", why.status)
    return HttpResponse(mp3, "audio/mpeg")


@require_POST
def permit(request: PageRequest, slug: str) -> HttpResponse:
    agent = find_agent(request.user, slug)
    if request.POST.get("allowed") == "yes":
        permits.allow(request.user, agent)
        return done(request, "Allowed. Its owner has been told, and can turn on Speak.", "triggers", slug)
    permits.withdraw(request.user, agent)
    return done(request, f"{agent.name} is chat-only.", "triggers", slug)


@require_POST
def change(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    typed = {name: request.POST[name] for name in controls.Change.model_fields if name in request.POST}
    try:
        controls.change(request.user, meeting, validate(controls.Change, typed))
    except (Conflict, Invalid) as why:
        messages.error(request, str(why))
        return redirect("meeting", meeting_id)
    return redirect(f"/meetings/{meeting_id}#voice")


def sound(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    """What the agent is saying, unless the page has had it already."""
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_bringer(request.user, meeting)
    heard = [int(each) for each in request.GET.get("heard", "").split(",")[-20:] if each.isdecimal() and len(each) < 18]
    if not (clip := meeting.clips.exclude(ends_at=None).exclude(pk__in=heard).order_by("ends_at").first()):
        return HttpResponse(status=204)
    return HttpResponse(base64.b64decode(clip.mp3), "audio/mpeg", headers={"Willow-Clip": clip.pk})


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    if not speech.is_set_up() or meeting.bringer_id != member.pk or meeting.state not in Meeting.OPEN:
        return None
    return {"voice": controls.standing(member, meeting)} if controls.has_voice(meeting) else None


urlpatterns = [
    path("agents/<slug:slug>/voice-preview", preview, name="voice_preview"),
    path("agents/<slug:slug>/voice-permit", permit, name="voice_permit"),
    path("meetings/<uuid:meeting_id>/voice", change, name="voice"),
    path("meetings/<uuid:meeting_id>/voice/sound", sound, name="voice_sound"),
]
