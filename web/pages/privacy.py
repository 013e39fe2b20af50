"""A member's own data and handing it over; an admin's erasing of a person and deleting of a member."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from meetings.core import access
from meetings.models import Meeting, State
from operations.leaving import handing, offers
from operations.privacy import accounts, export, people
from web.forms import Form
from web.views import PageRequest, done, paged
from willow.orgs.actions import require_admin
from willow.orgs.deleted import find_member
from willow.orgs.models import Member


def _offer_colleagues(form: Form[Any], member: Member) -> None:
    others = member.organization.members.filter(is_active=True).exclude(pk=member.pk).order_by("email")
    form.offer("member_id", [("", "Choose a member"), *((each.pk, each.display_name) for each in others)])


def your_data(request: PageRequest) -> HttpResponse:
    form = Form(handing.Handover, request)
    _offer_colleagues(form, request.user)
    if form.submitted:
        with form:
            handed = handing.hand_over_all(request.user, form.cleaned())
            for why in handed.kept:
                messages.error(request, why)
            said = f"Past meetings handed over: {handed.handed_over}. Coming ones and series offered: {handed.offered}."
            return done(request, said, "your_data")
    context = {"form": form, "offers": offers.open_to(request.user), "take": offers.TAKE}
    return render(request, "web/privacy/your_data.html", context, status=form.status)


@require_POST
def download(request: PageRequest) -> FileResponse:
    return export.export_of(request.user)


def hand_over(request: PageRequest, meeting_id: UUID) -> HttpResponse:
    meeting, form = access.find_meeting(request.user, meeting_id), Form(handing.Heir, request)
    access.require_bringer(request.user, meeting)
    _offer_colleagues(form, request.user)
    if form.submitted:
        with form:
            handed = handing.hand_over(request.user, meeting, form.cleaned())
            said = "Offered. It is yours until they take it over." if handed.offered else "Handed over."
            return done(request, said, "meeting", meeting.pk)
    return render(request, "web/privacy/hand_over.html", {"meeting": meeting, "form": form}, status=form.status)


def panel(member: Member, meeting: Meeting) -> dict[str, Any] | None:
    return {} if meeting.bringer_id == member.pk and meeting.state in (State.SCHEDULED, State.DONE) else None


def erasures(request: PageRequest) -> HttpResponse:
    """The names are looked up first, and only those that were shown can then be erased."""
    page, form = paged(request, people.erasures_for(request.user)), Form(people.Person, request)
    context: dict[str, Any] = {"form": form, "page": page, "busy": any(not each.done_at for each in page)}
    if form.submitted:
        with form:
            person = form.cleaned()
            if request.POST.get("erase") == (shown := " ".join(sorted(person.keys()))):
                people.erase(request.user, person)
                return done(request, "Their words are being erased.", "erasures")
            context |= {"found": people.look_up(request.user, person), "shown": shown}
    return render(request, "web/privacy/erasures.html", context, status=form.status)


def delete_member(request: PageRequest, member_id: UUID) -> HttpResponse:
    member = find_member(request.user, member_id)
    require_admin(request.user)
    error = ""
    if request.method == "POST":
        if request.POST.get("email", "").strip().lower() == member.email:
            name = member.display_name
            accounts.delete_member(request.user, member)
            return done(request, f"{name} is deleted.", "members")
        error = f"Type {member.email} to delete them."
    held = member.brought_meetings.filter(deleted=False).exclude(joined_at=None)
    shared = handing.shared_by(member).exclude(joined_at=None).count()
    context = {"member": member, "shared": shared, "private": held.count() - shared, "error": error}
    return render(request, "web/privacy/delete_member.html", context, status=422 if error else 200)


urlpatterns = [
    path("settings/your-data", your_data, name="your_data"),
    path("settings/your-data/export", download, name="export_my_data"),
    path("settings/privacy-requests", erasures, name="erasures"),
    path("settings/members/<uuid:member_id>/delete", delete_member, name="delete_member"),
    path("meetings/<uuid:meeting_id>/hand-over", hand_over, name="hand_over"),
]
