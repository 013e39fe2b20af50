"""Tags and filters that every template has."""

from datetime import datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.models import Agent
from agents.tools.approvals.deciding import waiting_for
from meetings.models import Meeting
from meetings.rehearsal.calls import PROVIDER
from meetings.summary.notes import Notes
from meetings.transcript.lines import clock
from web import layout, markdown

register = template.Library()
register.filter("clock", clock)
register.filter("markdown", markdown.as_html)


def _path(context: template.Context) -> str:
    """Of the page, which is not the request's own when an open page asks for news."""
    return str(context.get("open_page") or context["request"].path)


@register.inclusion_tag("web/parts/menu.html", takes_context=True)
def menu(context: template.Context, name: str, agent: Agent | None = None) -> dict[str, Any]:
    request, about = context["request"], [agent] if agent else []
    shown = [
        (link.label, reverse(link.view, args=[each.slug for each in about]))
        for link in layout.MENUS[name]
        if link.shown(request.user, *about)
    ]
    current = max((url for _, url in shown if _path(context).startswith(url)), key=len, default="")
    unread = request.user.notices.filter(read_at=None, replaced=False).count() if name == "main" else 0
    return {"links": shown, "current": current, "unread": unread}


@register.inclusion_tag("web/parts/waiting.html", takes_context=True)
def waiting_approvals(context: template.Context) -> dict[str, Any]:
    request = context["request"]
    waiting = [] if _path(context).startswith("/approvals") else list(waiting_for(request.user))
    return {"approval": waiting[0], "more": len(waiting) - 1} if waiting else {}


@register.simple_tag(takes_context=True)
def panels(context: template.Context, place: str, about: object) -> SafeString:
    rendered = SafeString()
    for panel in layout.PANELS[place]:
        if (more := panel.context(context["request"].user, about)) is not None and context.template:
            with context.push(more):
                rendered += context.template.engine.get_template(panel.template).render(context)
    return rendered


@register.filter
def when(moment: datetime | None) -> str:
    """A moment in the member's time zone, as briefly as is clear."""
    if moment is None:
        return ""
    local, today = timezone.localtime(moment), timezone.localdate()
    day = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}.get((local.date() - today).days)
    day = day or f"{local.day} {local:%b}" + (f" {local.year}" if local.year != today.year else "")
    return format_html('<time datetime="{}">{}, {}</time>', local.isoformat("T", "seconds"), day, f"{local:%H:%M}")


@register.filter
def as_notes(stored: dict[str, Any]) -> Notes:
    return Notes.model_validate(stored)


@register.filter
def place(meeting: Meeting) -> str:
    """What a meeting is called when it has no title, or the member may not read it."""
    return "Rehearsal" if meeting.provider == PROVIDER else f"{meeting.get_service_display()} call"
