"""A member's connected calendars, and which rules their organization offers."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from meetings.core.eligibility import why_not_bring
from triggers.own_calendar import connecting, plan, policy
from triggers.own_calendar.models import Rule
from triggers.own_calendar.sources.base import sources
from web.forms import Form
from web.pages.meetings.joining import agents_to_bring
from web.views import PageRequest, done, leads_elsewhere
from willow.errors import Refusal
from willow.validation import Input

BEGUN = "calendar_sign_in"
CONNECTED = "Your calendar is connected."


class Which(Input):
    calendar: UUID


@leads_elsewhere
def calendars(request: PageRequest) -> HttpResponse:
    member, asked = request.user, request.POST.get("do", "")
    new = Form(connecting.NewFeed, request, only=["agent", "join", "url"], submitted=asked not in ("", "policy"))
    offer = Form(policy.CalendarPolicy, request, dict(policy.policy_of(member)), submitted=asked == "policy")
    if new.submitted:
        with new:
            if asked == "feed":
                connecting.connect_feed(member, new.cleaned())
                return done(request, CONNECTED, "upcoming")
            wishes = Form(connecting.Wishes, request).cleaned()
            url, request.session[BEGUN] = connecting.begin_sign_in(member, asked, wishes)
            return HttpResponseRedirect(url)
    if offer.submitted:
        with offer:
            policy.set_policy(member, offer.cleaned())
            return done(request, "Saved.", "calendars")
    agents, rules = agents_to_bring(member), [(rule.value, rule.label) for rule in policy.rules_for(member)]
    new.offer("agent", agents)
    new.offer("join", rules)
    new.fields["url"].required = False  # the other buttons do without it
    offer.offer("rules", Rule.choices[1:])
    mine = plan.calendars().filter(member=member).defer("entries")
    context: dict[str, Any] = {
        "calendars": [(each, sources[each.kind].label, why_not_bring(member, each.agent)) for each in mine],
        "accounts": connecting.accounts(),
        "agents": agents,
        "rules": rules,
        "new": new,
        "offer": offer,
    }
    return render(request, "web/calendars/settings.html", context, status=max(new.status, offer.status))


def signed_in(request: PageRequest) -> HttpResponse:
    try:
        connecting.finish_sign_in(request.user, request.session.pop(BEGUN, None), request.GET.dict())
    except Refusal as why:
        messages.error(request, str(why))
        return redirect("calendars")
    return done(request, CONNECTED, "upcoming")


@require_POST
def change(request: PageRequest) -> HttpResponse:
    calendar_id = Form(Which, request).cleaned().calendar
    connecting.change(request.user, calendar_id, Form(connecting.CalendarChange, request).cleaned())
    return done(request, "Saved.", "calendars")


@require_POST
def disconnect(request: PageRequest) -> HttpResponse:
    connecting.disconnect(request.user, Form(Which, request).cleaned().calendar)
    return done(request, "Disconnected. Its bookings are cancelled, and its events are deleted.", "calendars")


urlpatterns = [
    path("settings/calendars", calendars, name="calendars"),
    path("settings/calendars/change", change, name="change_calendar"),
    path("settings/calendars/disconnect", disconnect, name="disconnect_calendar"),
    path("oauth/calendars", signed_in),
]
