"""A member's private notices, and the buttons on them and on messages."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from agents.api.conversations import Press
from agents.buttons import press
from web.forms import Form
from web.views import PageRequest, back, paged
from willow.errors import Conflict


def inbox(request: PageRequest) -> HttpResponse:
    notices = request.user.notices.filter(replaced=False).select_related("agent")
    page = paged(request, notices.defer("agent__config", "agent__signing_secret").order_by("-pk"))
    notices.filter(pk__in=[notice.pk for notice in page if not notice.read_at]).update(read_at=timezone.now())
    return render(request, "web/inbox.html", {"page": page})


@require_POST
def press_button(request: PageRequest) -> HttpResponse:
    pressed = Form(Press, request).cleaned()
    try:
        messages.success(request, press(request.user, pressed.action, pressed.target))
    except Conflict as too_late:
        messages.error(request, str(too_late))
    return back(request)


urlpatterns = [path("inbox", inbox, name="inbox"), path("buttons", press_button, name="press")]
