"""A member's private notices, and the buttons on them and on messages."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from agents.api.conversations import Press
from agents.buttons import press
from operations.naming import MEETINGS, names_of
from web.forms import Form
from web.views import PageRequest, back, paged
from willow.errors import Conflict

NEW_FOR = timedelta(minutes=5)


def inbox(request: PageRequest) -> HttpResponse:
    notices = request.user.notices.filter(replaced=False).select_related("agent")
    page = paged(request, notices.defer("agent__config", "agent__signing_secret").order_by("-pk"))
    notices.filter(pk__in=[notice.pk for notice in page if not notice.read_at]).update(read_at=timezone.now())
    meetings = names_of(request.user, [notice.subject for notice in page], MEETINGS)
    # A page that updates itself has marked them as read a moment ago.
    since = timezone.now() - NEW_FOR * ("Willow-Phase" in request.headers)
    rows = [(each, meetings.get(each.subject), not each.read_at or each.read_at > since) for each in page]
    return render(request, "web/inbox.html", {"page": page, "rows": rows})


def news(request: PageRequest) -> HttpResponse:
    """The parts of the frame that an open page keeps up to date."""
    return render(request, "web/parts/news.html", {"open_page": request.GET.get("at", "")})


@require_POST
def press_button(request: PageRequest) -> HttpResponse:
    pressed = Form(Press, request).cleaned()
    try:
        messages.success(request, press(request.user, pressed.action, pressed.target))
    except Conflict as too_late:
        messages.error(request, str(too_late))
    return back(request)


urlpatterns = [
    path("inbox", inbox, name="inbox"),
    path("news", news, name="news"),
    path("buttons", press_button, name="press"),
]
