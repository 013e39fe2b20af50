"""Search across the meetings that a member may read."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from meetings.features.search.finding import Query, find
from web.views import PAGE_SIZE, PageRequest
from willow.errors import Refusal
from willow.validation import validate

FIELDS = ("q", "since", "until", "person", "meeting_id", "cursor")


def search(request: PageRequest) -> HttpResponse:
    asked = {name: value for name in FIELDS if (value := request.GET.get(name, "").strip())}
    try:
        found = find(request.user, validate(Query, {**asked, "limit": PAGE_SIZE})) if "q" in asked else None
    except Refusal as refusal:
        return render(request, "web/search.html", {"asked": asked, "error": refusal}, status=refusal.status)
    return render(request, "web/search.html", {"asked": asked, "found": found})


urlpatterns = [path("search", search, name="search")]
