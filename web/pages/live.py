"""The bringer's own part of a live meeting's page: private questions, advisors, spoken questions and the bridge."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from meetings.core import access
from meetings.features.advisors import actions as advisors
from meetings.features.advisors.models import Budget
from meetings.features.bridge.attaching import is_attached
from meetings.features.private_questions.actions import answer_now
from meetings.features.spoken_questions import switch
from meetings.models import Meeting, State
from triggers.web_chat.sessions import page_sessions, questions_session
from web.conversation import conversation
from web.forms import Form
from web.views import PageRequest, View
from web.wording import in_words
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.validation import Invalid

CARDS_SHOWN = 20


def control(anchor: str) -> Callable[[Callable[..., object]], View]:
    """Makes a view of an action on the meeting, which comes back to that part of the page."""

    def as_view(act: Callable[..., object]) -> View:
        @require_POST
        def view(request: PageRequest, meeting_id: UUID, **more: object) -> HttpResponse:
            try:
                act(request, access.find_meeting(request.user, meeting_id), **more)
            except (Conflict, Invalid) as why:
                messages.error(request, in_words(why))
                return redirect("meeting", meeting_id)
            return redirect(f"/meetings/{meeting_id}#{anchor}")

        return view

    return as_view


@control("questions")
def respond(request: PageRequest, meeting: Meeting) -> None:
    place = None if "in_chat" in request.POST else partial(questions_session, meeting, request.user)
    answer_now(request.user, meeting, place)


@control("aloud")
def switch_aloud(request: PageRequest, meeting: Meeting) -> None:
    switch.turn(request.user, meeting, request.POST.get("on") == "yes")


@control("advisors")
def arm(request: PageRequest, meeting: Meeting) -> None:
    advisors.arm(request.user, meeting, Form(advisors.NewAdvisor, request).cleaned())


@control("advisors")
def disarm(request: PageRequest, meeting: Meeting, advisor_id: UUID) -> None:
    advisors.disarm(request.user, meeting, advisor_id)


def asking_panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    if meeting.bringer_id != member.pk or meeting.state not in Meeting.OPEN:
        return None
    context: dict[str, Any] = {"aloud": switch.is_on(meeting), "bridged": is_attached(meeting)}
    if session := page_sessions(meeting).filter(member=member).order_by("created_at").first():
        context |= conversation(session, session.messages.filter(turn__isnull=False))
    return context


def advising_panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    if meeting.bringer_id != member.pk:
        return None
    budget = Budget.objects.filter(meeting=meeting).first()
    cards = list(meeting.cards.order_by("-created_at")[:CARDS_SHOWN]) if budget else []
    if meeting.state not in Meeting.OPEN and not cards:
        return None
    return {
        "advisors": list(advisors.advisors_of(meeting)) if budget else [],
        "budget": budget,
        "cards": cards,
        "may_post": meeting.state == State.LIVE,
    }


MEETING = "meetings/<uuid:meeting_id>"

urlpatterns = [
    path(f"{MEETING}/answer-now", respond, name="answer_now"),
    path(f"{MEETING}/ask-aloud", switch_aloud, name="ask_aloud"),
    path(f"{MEETING}/advisors", arm, name="arm_advisor"),
    path(f"{MEETING}/advisors/<uuid:advisor_id>/remove", disarm, name="remove_advisor"),
]
