"""The buttons and boxes on a meeting's page."""

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from meetings.core import access, controls, sharing, teams
from meetings.features.private_questions import actions as private
from meetings.features.teams import choices
from meetings.models import Meeting
from triggers.web_chat.sessions import questions_session
from web.pages.meetings.forms import posted
from web.pages.meetings.reading import show
from web.views import PageRequest, done
from willow.errors import Conflict, Refusal
from willow.orgs.deleted import find_member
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
            raise Invalid({"member": "choose a team or a member first"})
        chosen = form.cleaned().member
        if team := teams.teams_of_organization(request.user).filter(pk=chosen).first():
            sharing.share(request.user, meeting, team)
            return done(request, f"Shared with {team.name}.", "meeting", meeting_id)
        reader = find_member(request.user, chosen)
        controls.share(request.user, meeting, reader)
        return done(request, f"Shared with {reader.display_name}.", "meeting", meeting_id)
    return show(request, meeting, form.status, share=form)


@require_POST
def unshare(request: PageRequest, meeting_id: UUID, member_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    reader = controls.unshare(request.user, meeting, member_id)
    news = f"{reader.display_name} can no longer open this meeting. What they were already sent stays with them."
    if access.may_read(reader, meeting):
        news = f"{reader.display_name} can still open this meeting, through a team."
    elif meeting.audiences.filter(taken_back=False).exclude(admitted__icontains=str(reader.pk)).exists():
        news = f"Taken back. If {reader.display_name} was in the Slack channel, its link still lets them in."
    return done(request, news, "meeting", meeting_id)


@require_POST
def unshare_team(request: PageRequest, meeting_id: UUID, team_id: UUID) -> HttpResponse:
    meeting, team = access.find_meeting(request.user, meeting_id), teams.find_team(request.user, team_id)
    sharing.unshare(request.user, meeting, team)
    return done(request, f"It is no longer shared with {team.name}.", "meeting", meeting_id)


@require_POST
def close_channel(request: PageRequest, meeting_id: UUID, channel_id: int) -> HttpResponse:
    channel = sharing.close_channel(request.user, access.find_meeting(request.user, meeting_id), channel_id)
    return done(request, f"It is closed to {channel.name}. The summary stays in the channel.", "meeting", meeting_id)


@require_POST
def keep_private(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    choices.keep_private(request.user, access.find_meeting(request.user, meeting_id))
    return done(request, "Your standing choices will pass this meeting by.", "meeting", meeting_id)


def delete(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_stop(request.user, meeting)
    if request.method == "POST":
        controls.delete(request.user, meeting)
        return done(request, "The meeting is deleted.", "meetings")
    return render(request, "web/meetings/delete.html", {"meeting": meeting, "is_open": meeting.state in meeting.OPEN})
