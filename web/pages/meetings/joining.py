"""Sending an agent into a call."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from pydantic import Field, NaiveDatetime

from agents.access import find_agent, visible_agents
from agents.models import Access
from meetings.core import access, booking, spoken_language, templates
from meetings.core.eligibility import TRIGGER, why_ineligible
from meetings.providers.base import providers
from triggers.web_chat.sessions import page_session
from web.forms import Form, about
from web.views import PageRequest, done
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Line, Text
from willow.validation import Input


class Join(Input):
    url: Text = Field(max_length=8000, title="Meeting link", description="Zoom, Google Meet or Teams.")
    agent: Text = Field(max_length=60)
    join_at: NaiveDatetime | None = Field(None, title="Time", json_schema_extra={"widget": "datetime-local"})
    title: Line = Field("", max_length=300, description="Optional. For finding it later.")
    template: Text = Field("", max_length=60, description="For the notes.")
    language: spoken_language.ForOneMeeting = Field("", description="What is spoken in the call.")
    brief: booking.Brief = Field(
        "", description="Optional, and kept from the room. What the agent should look out for."
    )
    room_brief: booking.RoomBrief = ""


def agents_to_bring(member: Member) -> list[tuple[str, str]]:
    chosen = Q(access=Access.RESTRICTED, pk__in=member.restricted_agents.values("pk"))
    usable = visible_agents(member).filter(Q(access=Access.ORGANIZATION) | Q(owner=member) | chosen)
    agents = usable.filter(triggers__kind=TRIGGER).order_by("name")
    return [(agent.slug, agent.name) for agent in agents if not why_ineligible(agent)]


def join(request: PageRequest) -> HttpResponse:
    member, agents = request.user, agents_to_bring(request.user)
    form = Form(Join, request, _initial(request))
    form.offer("agent", agents)
    form.offer("template", [("", "The agent's own"), *templates.choices(member.organization_id)])
    form.offer("language", [("", "The agent's own"), *spoken_language.choices()])
    form.fields["join_at"].help = f"In {member.time_zone}. Leave it empty to join now."
    if form.submitted:
        with form, atomic():
            new = form.cleaned()
            with about("url"):
                booking.check_link(link := booking.read_link(new.url), settings.MEETING_PROVIDER)
            with about("join_at"):
                booking.start_time(join_at := new.join_at and _in_zone(new.join_at, member))
            session = page_session(find_agent(member, new.agent), member, inbox=True)
            meeting = booking.request_join(
                session,
                member,
                link,
                join_at=join_at,
                brief=new.brief,
                room_brief=new.room_brief,
                title=new.title,
                template=new.template,
                language=new.language,
            ).meeting
            if meeting.bringer_id == member.pk:
                return redirect("meeting", meeting.pk)
            news = f"{meeting.bringer.display_name} is already bringing it, and has been asked to share the notes."
            return done(request, news, "meeting", meeting.pk)
    context = {"form": form, "agents": agents, "unready": providers[settings.MEETING_PROVIDER].why_unready()}
    return render(request, "web/meetings/join.html", context, status=form.status)


def _initial(request: PageRequest) -> dict[str, Any]:
    if "again" not in request.GET:
        return {"agent": request.GET.get("agent")}
    failed = access.find_meeting(request.user, request.GET["again"])
    access.require_bringer(request.user, failed)
    brief = failed.requests.filter(member=request.user).exclude(brief="").values_list("brief", flat=True).first()
    return {
        "url": failed.url,
        "agent": failed.agent.slug,
        "title": failed.title,
        "template": failed.template,
        "brief": brief,
        "room_brief": failed.room_brief,
    }


def _in_zone(time: datetime, member: Member) -> datetime:
    local = time.replace(tzinfo=member.zone)
    if local.utcoffset() != local.replace(fold=1).utcoffset():
        raise Refusal(f"The clocks change then in {member.time_zone}, so that time comes twice or not at all.")
    return local
