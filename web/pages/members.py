"""An admin invites members, gives them roles and deactivates them."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import Field

from web import invitations
from web.forms import Form, about
from web.views import PageRequest, done, paged
from willow import mail
from willow.errors import Conflict
from willow.orgs.actions import (
    MemberChange,
    NewMember,
    OrganizationChange,
    add_member,
    change_member,
    rename_organization,
    require_admin,
)
from willow.orgs.deleted import find_member, members_of
from willow.orgs.models import Member, Role
from willow.outbox.transactions import atomic
from willow.validation import Input

ROLES = [("member", "Member"), ("admin", "Admin")]


class Rights(Input):
    role: Role = Field(description="Admins manage members and shared agents. They cannot read others' meetings.")
    is_active: bool = Field(
        title="Active",
        description="Deactivating ends their sessions and API keys for good, and pulls their agents out of calls.",
    )
    is_operator: bool = Field(
        False, title="Operator", description="Runs this installation: its set-up, its model and its organizations."
    )


def _find(admin: Member, member_id: UUID) -> Member:
    member = find_member(admin, member_id)
    require_admin(admin)
    return member


def members(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(NewMember, request, only=["email", "name", "role"])
    form.offer("role", ROLES)
    if form.submitted:
        with form, about("email"), atomic():
            member = add_member(request.user, form.cleaned(time_zone=request.user.time_zone))
            if mail.is_on():
                invitations.mail_link.enqueue(member.pk)
            return redirect("member", member.pk)
    page = paged(request, members_of(request.user.organization).order_by("-is_active", "email"))
    return render(request, "web/settings/members.html", {"form": form, "page": page}, status=form.status)


def organization(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(OrganizationChange, request, {"name": request.user.organization.name})
    if form.submitted:
        with form:
            rename_organization(request.user, form.cleaned())
            return done(request, "Renamed.", "members")
    return render(request, "web/settings/organization.html", {"form": form}, status=form.status)


def member(request: PageRequest, member_id: UUID) -> HttpResponse:
    found = _find(request.user, member_id)
    form = Form(Rights, request, vars(found), only=["role", "is_active", *["is_operator"] * request.user.is_operator])
    form.offer("role", ROLES)
    if form.submitted:
        with form:
            change = MemberChange(**form.cleaned().model_dump(include=set(form.fields)))
            change_member(request.user, _find(request.user, member_id), change)
            return done(request, "Saved.", "profile" if found == request.user else "members")
    context = {
        "member": found,
        "form": form,
        "link": invitations.link_to_copy(found),
        "mail": mail.is_on(),
        "mailing": invitations.mailing(found),
    }
    return render(request, "web/settings/member.html", context, status=form.status)


@require_POST
def mail_invitation(request: PageRequest, member_id: UUID) -> HttpResponse:
    invited = _find(request.user, member_id)
    if not mail.is_on():
        raise Conflict(f"Mail is off. {mail.HOW_TO_SWITCH_ON}")
    invitations.mail_link.enqueue(invited.pk)
    return redirect("member", invited.pk)


urlpatterns = [
    path("settings/members", members, name="members"),
    path("settings/members/organization", organization, name="organization"),
    path("settings/members/<uuid:member_id>", member, name="member"),
    path("settings/members/<uuid:member_id>/invite", mail_invitation, name="mail_invitation"),
]
