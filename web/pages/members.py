"""An admin invites members, gives them roles and deactivates them."""

from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from web import invitations
from web.forms import Form, about
from web.views import PageRequest, done, paged
from willow import mail
from willow.errors import Conflict, NotFound
from willow.orgs.actions import MemberChange, NewMember, add_member, change_member, require_admin
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

ROLES = [("member", "Member"), ("admin", "Admin")]


def _find(admin: Member, member_id: UUID) -> Member:
    if not (member := admin.organization.members.filter(pk=member_id).first()):
        raise NotFound("There is no such member.")
    require_admin(admin)
    return member


def members(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(NewMember, request, only=["email", "name", "role"])
    form.offer("role", ROLES)
    if form.submitted:
        with form, about("email"), atomic():
            member = add_member(request.user, form.cleaned(time_zone=request.user.time_zone))
            if not mail.is_on():
                return redirect("member", member.pk)
            invitations.mail_link.enqueue(member.pk)
            return done(request, f"An invitation is on its way to {member.email}.", "member", member.pk)
    page = paged(request, request.user.organization.members.order_by("-is_active", "email"))
    return render(request, "web/settings/members.html", {"form": form, "page": page}, status=form.status)


def member(request: PageRequest, member_id: UUID) -> HttpResponse:
    found = _find(request.user, member_id)
    form = Form(MemberChange, request, vars(found), only=["role", "is_active"])
    form.offer("role", ROLES)
    form.fields["role"].help = "Admins manage members and shared agents. They cannot read others' meetings."
    form.fields["is_active"].label = "Active"
    form.fields["is_active"].help = "Deactivating signs them out, stops their keys and pulls their agents out of calls."
    if form.submitted:
        with form:
            change_member(request.user, _find(request.user, member_id), form.cleaned())
            return done(request, "Saved.", "profile" if found == request.user else "members")
    context = {"member": found, "form": form, "link": invitations.link_to_copy(found), "mail": mail.is_on()}
    return render(request, "web/settings/member.html", context, status=form.status)


@require_POST
def mail_invitation(request: PageRequest, member_id: UUID) -> HttpResponse:
    invited = _find(request.user, member_id)
    if not mail.is_on():
        raise Conflict(f"Mail is off. {mail.HOW_TO_SWITCH_ON}")
    invitations.mail_link.enqueue(invited.pk)
    return done(request, f"A link is on its way to {invited.email}.", "member", invited.pk)


urlpatterns = [
    path("settings/members", members, name="members"),
    path("settings/members/<uuid:member_id>", member, name="member"),
    path("settings/members/<uuid:member_id>/invite", mail_invitation, name="mail_invitation"),
]
