"""The rehearsal room: a meeting's own page, with a member playing everyone in the call."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from pydantic import Field

from agents.access import find_agent
from meetings.core import access, booking
from meetings.models import State
from meetings.rehearsal.calls import PROVIDER, Rehearsal, sample
from meetings.text.mentions import bare_name
from meetings.transcript.files import MAX_BYTES, Cue, read_transcript
from triggers.web_chat import playback
from triggers.web_chat.sessions import page_session
from web.forms import Form
from web.middleware import MAX_UPLOAD_BYTES
from web.pages.meetings.forms import posted
from web.pages.meetings.joining import agent_choices
from web.pages.meetings.reading import show
from web.views import PageRequest
from willow.errors import NotFound, Refusal
from willow.net.http_server import takes_up_to
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input, Invalid


class NewRehearsal(Input):
    agent: Text = Field(max_length=60)
    brief: booking.Brief = Field("", description="Optional. What the agent should look out for.")


def begin(request: PageRequest) -> HttpResponse:
    member, (agents, missing) = request.user, agent_choices(request.user)
    form = Form(NewRehearsal, request, {"agent": request.GET.get("agent")})
    form.offer("agent", agents)
    if form.submitted:
        with form, atomic():
            new = form.cleaned()
            call = Rehearsal.begin(page_session(find_agent(member, new.agent), member), member, brief=new.brief)
            return redirect("meeting", call.meeting.pk)
    context = {"form": form, "agents": agents, "missing": missing}
    return render(request, "web/meetings/rehearse.html", context, status=form.status)


def _find(request: PageRequest, meeting_id: UUID) -> Rehearsal:
    meeting = access.find_meeting(request.user, meeting_id)
    access.require_bringer(request.user, meeting)
    if meeting.provider != PROVIDER:
        raise NotFound("That meeting is not a rehearsal.")
    return Rehearsal(meeting)


@require_POST
def act(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    call, form = _find(request, meeting_id), posted(request, "act")
    with form:
        part = form.cleaned()
        if bare_name(part.speaker) == bare_name(call.meeting.agent.name):
            raise Invalid({"speaker": "choose a name other than the agent's"})
        (call.write if request.POST.get("how") == "chat" else call.speak)(part.speaker, part.text)
        request.session["speaker"] = part.speaker
        return redirect("meeting", meeting_id)
    return show(request, call.meeting, form.status, act=form)


@takes_up_to(MAX_UPLOAD_BYTES)
@require_POST
def play(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    call = _find(request, meeting_id)
    try:
        playback.play(call.meeting, _cues(request, call))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("meeting", meeting_id)


def _cues(request: PageRequest, call: Rehearsal) -> list[Cue]:
    if "sample" in request.POST:
        return sample(call.meeting.agent.name)
    if "file" not in request.FILES:
        raise Refusal("Choose a transcript file first.")
    return read_transcript(request.FILES.getlist("file")[0].read(MAX_BYTES + 1))


@require_POST
def end(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    call = _find(request, meeting_id)
    if call.meeting.state == State.LIVE:
        call.end()
    return redirect("meeting", meeting_id)
