"""The buttons and boxes on a meeting's page."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetings.core import access, controls
from meetings.features.private_questions import actions as private
from meetings.models import Meeting
from triggers.web_chat.sessions import questions_session
from web.pages.meetings.forms import posted
from web.pages.meetings.reading import show
from web.views import PageRequest, done
from willow.errors import Conflict, Refusal
from willow.orgs.models import Member
from willow.validation import Invalid

CONTROLS: dict[str, Callable[[Member, Meeting], None]] = {
    "leave": controls.leave,
    "pause": controls.pause,
    "resume": controls.resume,
    "mute": partial(controls.mute, muted=True),
    "unmute": partial(controls.mute, muted=False),
}


@require_POST
def control(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    if (name := request.POST.get("do", "")) not in CONTROLS:
        raise Refusal("There is no such control.")
    try:
        CONTROLS[name](request.user, meeting)
    except Conflict as too_late:
        messages.error(request, str(too_late))
    return redirect("meeting", meeting_id)


@require_POST
def instruct(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting, form = access.find_meeting(request.user, meeting_id), posted(request, "instruct")
    access.require_bringer(request.user, meeting)
    with form:
        controls.instruct(request.user, meeting, form.cleaned().text)
        return redirect("meeting", meeting_id)
    return show(request, meeting, form.status, instruct=form)


@require_POST
def take_back_instruction(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    controls.take_back_instruction(request.user, meeting, request.POST.get("text", ""))
    return done(request, "That instruction no longer holds.", "meeting", meeting_id)


@require_POST
def brief_for_the_room(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    form = posted(request, "room", {"text": meeting.room_brief})
    access.require_bringer(request.user, meeting)
    with form:
        controls.open_to_the_room(request.user, meeting, form.cleaned().text)
        return done(request, "Saved.", "meeting", meeting_id)
    return show(request, meeting, form.status, room=form)


@require_POST
def say(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting, form = access.find_meeting(request.user, meeting_id), posted(request, "say")
    access.require_bringer(request.user, meeting)
    with form:
        controls.say(request.user, meeting, form.cleaned().text)
        return redirect("meeting", meeting_id)
    return show(request, meeting, form.status, say=form)


@require_POST
def ask(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    member, form = request.user, posted(request, "ask")
    meeting = access.find_meeting(member, meeting_id)
    access.require_read(member, meeting)
    with form:
        private.ask(member, meeting, partial(questions_session, meeting, member), form.cleaned().text)
        return redirect(f"/meetings/{meeting_id}#questions")
    return show(request, meeting, form.status, ask=form)


@require_POST
def share(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting, form = access.find_meeting(request.user, meeting_id), posted(request, "share")
    access.require_bringer(request.user, meeting)
    with form:
        if not form.data():
            raise Invalid({"member": "choose a member first"})
        return done(
            request, controls.press_share(request.user, f"{meeting_id}:{form.cleaned().member}"), "meeting", meeting_id
        )
    return show(request, meeting, form.status, share=form)


@require_POST
def unshare(request: PageRequest, meeting_id: UUID, member_id: UUID) -> HttpResponse:
    reader = controls.unshare(request.user, access.find_meeting(request.user, meeting_id), member_id)
    news = f"{reader.display_name} can no longer open this meeting. What they were already sent stays with them."
    return done(request, news, "meeting", meeting_id)


def delete(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_stop(request.user, meeting)
    if request.method == "POST":
        controls.delete(request.user, meeting)
        return done(request, "The meeting is deleted.", "meetings")
    return render(request, "web/meetings/delete.html", {"meeting": meeting, "is_open": meeting.state in meeting.OPEN})
