from django.contrib.auth.decorators import login_not_required, login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods

from agents.access import require_use
from agents.buttons import Button, press
from agents.models import Message, Notice
from triggers.email import links
from willow.errors import Forbidden


@csrf_exempt  # checked below, wherever a cookie counts
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def act(request: HttpRequest, token: str) -> HttpResponse:
    content, button = links.read(token)
    view = _signed_in if links.needs_sign_in(content.member, button["action"]) else _show_or_press
    return view(request, content, button)


@login_required
@csrf_protect
def _signed_in(request: HttpRequest, content: Message | Notice, button: Button) -> HttpResponse:
    if request.user != content.member:
        raise Forbidden("This link was sent to someone else, and only they can use it.")
    return _show_or_press(request, content, button)


def _show_or_press(request: HttpRequest, content: Message | Notice, button: Button) -> HttpResponse:
    """Mail scanners open links, so opening this one only shows what its button would do."""
    member, action, target = content.member, button["action"], button.get("target", "")
    agent = content.session.agent if isinstance(content, Message) else content.agent
    context = {"agent": agent, "label": button["label"], "member": member}
    if request.method == "POST":
        return render(request, "email/act.html", {**context, "outcome": press(member, action, target)})
    if content.confidential:
        require_use(member, agent)
    preview = links.previews[action](member, target) if action in links.previews else []
    return render(request, "email/act.html", {**context, "text": content.text, "preview": preview})
