"""Search across the meetings that a member may read."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from meetings.features.search.finding import Query, find
from web.views import PageRequest
from willow.validation import validate


def search(request: PageRequest) -> HttpResponse:
    asked = request.GET.get("q", "").strip()
    hits = find(request.user, validate(Query, {"q": asked, "limit": 50})) if asked else []
    return render(request, "web/search.html", {"asked": asked, "hits": hits})


urlpatterns = [path("search", search, name="search")]
