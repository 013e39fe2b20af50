from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from agents.access import require_use
from agents.buttons import press
from agents.models import Message
from triggers.email import links


@csrf_exempt  # no cookie is used: whoever can make this request holds the link
@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def act(request: HttpRequest, token: str) -> HttpResponse:
    """Mail scanners open links, so opening this one only shows what its button would do."""
    content, button = links.read(token)
    member, action, target = content.member, button["action"], button.get("target", "")
    agent = content.session.agent if isinstance(content, Message) else content.agent
    context = {"agent": agent, "label": button["label"], "member": member}
    if request.method == "POST":
        return render(request, "email/act.html", {**context, "outcome": press(member, action, target)})
    if content.confidential:
        require_use(member, agent)
    preview = links.previews[action](member, target) if action in links.previews else []
    return render(request, "email/act.html", {**context, "text": content.text, "preview": preview})
