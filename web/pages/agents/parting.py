"""Handing an agent to another owner, and deleting it."""

from django.http import HttpResponse
from django.shortcuts import render

from agents.access import find_agent, require_give_up
from agents.actions import NewOwner, delete_agent, hand_over
from meetings.models import Meeting, State
from web.forms import Form
from web.views import PageRequest, done


def owner(request: PageRequest, slug: str) -> HttpResponse:
    agent, form = find_agent(request.user, slug), Form(NewOwner, request)
    require_give_up(request.user, agent)
    others = agent.organization.members.filter(is_active=True).exclude(pk=agent.owner_id).order_by("email")
    form.offer("owner_id", [("", "Choose a member"), *((each.pk, each.display_name) for each in others)])
    if form.submitted:
        with form:
            hand_over(request.user, agent, form.cleaned())
            return done(request, f"{agent.name} now belongs to {agent.owner.display_name}.", "agents")
    return render(request, "web/agents/owner.html", {"agent": agent, "form": form}, status=form.status)


def delete(request: PageRequest, slug: str) -> HttpResponse:
    agent = find_agent(request.user, slug)
    require_give_up(request.user, agent)
    if request.method == "POST":
        delete_agent(request.user, agent)
        return done(request, f"{agent.name} is deleted. Its meetings are kept.", "agents")
    count = agent.meetings.filter(state__in=(*Meeting.OPEN, State.ENDED)).count()
    return render(request, "web/agents/delete.html", {"agent": agent, "count": count})
