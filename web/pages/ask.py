"""Asking an agent about all of a member's meetings. It is a private chat, which has a page of its own."""

from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from agents.access import may_use, require_use, visible_agents
from agents.models import Agent, Message, Role, Session
from agents.platform import destination_of, platforms, uses_run_gateway
from agents.sessions import hear, own_session
from meetings.conversation.library import ASKING
from meetings.core import access, destinations
from meetings.features.search.tools import out_of_reach
from triggers.web_chat.sessions import TRIGGER
from web.conversation import Said, conversation
from web.forms import Form
from web.views import PageRequest, paged
from willow.errors import NotFound
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


def ask(request: PageRequest, session_id: UUID | None = None) -> HttpResponse:
    member, form = request.user, Form(Said, request)
    chats = Session.objects.filter(member=member, trigger=TRIGGER, agent__deleted=False).exclude(place__has_key="page")
    session = chats.filter(pk=session_id).first() if session_id else None
    if session_id and not session:
        raise NotFound("There is no such conversation.")
    agents = [] if session else _able(member)
    if not (agent := session.agent if session else _choose(member, agents, request.GET.get("agent"))):
        return render(request, "web/ask.html")
    require_use(member, agent)
    if form.submitted:
        with form, atomic():
            text = form.cleaned().text
            session = session or _begin(agent, member)
            hear(session, member, text)
            return redirect("ask_across", session.pk)
    opening = Message.objects.filter(session=OuterRef("pk"), role=Role.USER).order_by("pk")
    earlier = chats.filter(place__has_key=ASKING).annotate(opening=Subquery(opening.values(words=Left("text", 80))[:1]))
    context = {"agent": agent, "agents": agents, "session": session, "form": form}
    context |= conversation(session, session.messages.all()) if session else _reach(member, agent)
    context["page"] = paged(request, earlier.order_by("-created_at"))
    return render(request, "web/ask.html", context, status=form.status)


def _able(member: Member) -> list[Agent]:
    """Those that can look things up."""
    usable = [each for each in visible_agents(member).order_by("name") if may_use(member, each)]
    return [each for each in usable if platforms[each.platform].calls_tools and not uses_run_gateway(each)]


def _choose(member: Member, agents: list[Agent], slug: str | None) -> Agent | None:
    """Unless they name one, the agent of their latest meeting, which is likeliest to be shown the others."""
    if slug:
        for agent in agents:
            if agent.slug == slug:
                return agent
        raise NotFound("There is no such agent.")
    meetings = access.for_a_list(member, access.readable_meetings(member)).order_by("-starts_at")
    latest = meetings.values_list("agent_id", flat=True).first() if agents[1:] else None
    return min(agents, key=lambda agent: agent.pk != latest, default=None)


def _begin(agent: Agent, member: Member) -> Session:
    session = own_session(agent, member, TRIGGER, None)
    session.place = {ASKING: True}
    session.save(update_fields=["place"])
    return session


def _reach(member: Member, agent: Agent) -> dict[str, Any]:
    if not out_of_reach(member, destinations.shown_to(agent, member.pk)):
        return {}
    return {
        "out_of_reach": True,
        "awaiting": destinations.awaiting(member, agent).count(),
        "destination": destination_of(agent).name,
        "agree": destinations.agreeing_to_all(agent),
    }


urlpatterns = [path("ask", ask, name="ask_across"), path("ask/<uuid:session_id>", ask, name="ask_across")]
