"""What agents remember for a member."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from agents.tools.memory import delete_notes, notes_of
from web.views import PageRequest, done, paged


def memory(request: PageRequest) -> HttpResponse:
    notes = notes_of(request.user)
    return render(request, "web/tools/memory.html", {"page": paged(request, notes), "count": notes.count()})


@require_POST
def delete(request: PageRequest, note_id: int | None = None) -> HttpResponse:
    delete_notes(request.user, note_id)
    return done(request, "Deleted.", "memory")


urlpatterns = [
    path("settings/memory", memory, name="memory"),
    path("settings/memory/delete", delete, name="delete_memory"),
    path("settings/memory/<int:note_id>/delete", delete, name="delete_memory"),
]
