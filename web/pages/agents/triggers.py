"""An agent's triggers. Each block is drawn from its kind's `Settings`, so a new kind needs nothing here."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from agents.access import find_agent, may_give_up, may_manage, require_manage
from agents.models import Agent, Trigger
from agents.triggers import TriggerKind, put_trigger, remove_trigger, trigger_kinds
from meetings.core.access import visible_meetings
from meetings.core.eligibility import TRIGGER as MEETINGS
from meetings.models import Meeting
from web.forms import Form
from web.views import PAGE_SIZE, PageRequest, done
from willow.errors import Conflict, NotFound


def _form(
    request: PageRequest, agent: Agent, kind: TriggerKind, trigger: Trigger | None, *, submitted: bool = False
) -> Form[Any]:
    form = Form(kind.Settings, request, trigger.settings if trigger else None, prefix=kind.name, submitted=submitted)
    for name, choices in kind.choices(agent).items():
        form.offer(name, choices)
    return form


def _page(request: PageRequest, agent: Agent, opened: dict[str, Form[Any]], status: int = 200) -> HttpResponse:
    """`opened` holds the form of a block that is being added, or was refused."""
    present, manages = {trigger.kind: trigger for trigger in agent.triggers.all()}, may_manage(request.user, agent)
    blocks, offers = [], []
    for kind in sorted((kind for kind in trigger_kinds if kind.addable), key=lambda kind: kind.name in present):
        trigger = present.get(kind.name)
        block: dict[str, Any] = {"kind": kind, "trigger": trigger, "why_not": kind.why_ineligible(agent)}
        if not trigger and kind.name not in opened:
            offers.append(block)
            continue
        block["problem"] = trigger and kind.why_broken(trigger)
        if manages:
            block["form"] = opened.get(kind.name) or _form(request, agent, kind, trigger)
        if kind.block_template and (manages or kind.block_is_for_all):
            context = {"agent": agent, "trigger": trigger, "manages": manages, **kind.block_context(agent, trigger)}
            block["broken"] = context.get("broken")
            block["own_part"] = render_to_string(kind.block_template, context, request)
        blocks.append(block)
    context = {
        "agent": agent,
        "manages": manages,
        "is_orphan": not manages and may_give_up(request.user, agent),
        "blocks": blocks,
        "offers": [offer for offer in offers if not offer["why_not"]],
        "withheld": [offer for offer in offers if offer["why_not"]],
    }
    return render(request, "web/agents/triggers.html", context, status=status)


def triggers(request: PageRequest, slug: str) -> HttpResponse:
    return _page(request, find_agent(request.user, slug), {})


def trigger(request: PageRequest, slug: str, kind: str) -> HttpResponse:
    agent, chosen = find_agent(request.user, slug), trigger_kinds[kind]
    require_manage(request.user, agent)
    existing = agent.triggers.filter(kind=kind).first()
    if not chosen.addable:
        raise Conflict(f"Every agent has {chosen.label}.")
    if not existing and (why := chosen.why_ineligible(agent)):
        raise Conflict(why)
    form = _form(request, agent, chosen, existing, submitted=request.method == "POST")
    if form.submitted:
        with form:
            put_trigger(request.user, agent, kind, form.data())
            return done(request, f"{chosen.label} {'saved' if existing else 'added'}.", "triggers", slug)
    return _page(request, agent, {kind: form}, form.status)


def remove(request: PageRequest, slug: str, kind: str) -> HttpResponse:
    agent, chosen = find_agent(request.user, slug), trigger_kinds[kind]
    require_manage(request.user, agent)
    if not agent.triggers.filter(kind=kind).exists():
        raise NotFound(f"{agent.name} does not have that trigger.")
    if request.method == "POST":
        remove_trigger(request.user, agent, kind)
        return done(request, f"{chosen.label} removed.", "triggers", slug)
    context: dict[str, Any] = {"agent": agent, "kind": chosen}
    if kind == MEETINGS:
        affected = visible_meetings(request.user).filter(agent=agent, state__in=Meeting.OPEN)
        context |= {"affected": affected.select_related("bringer").order_by("starts_at")[:PAGE_SIZE]}
        context |= {"count": affected.count()}
    return render(request, "web/agents/remove_trigger.html", context)
