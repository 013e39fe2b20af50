"""The operator's pages: what is connected, and the organizations."""

from uuid import UUID

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from web import invitations
from web.forms import Form, about
from web.views import PageRequest, done, paged
from willow import doctor, mail
from willow.errors import NotFound
from willow.orgs.actions import NewOrganization, create_organization, require_operator, set_meetings_beta
from willow.orgs.models import Member, Organization
from willow.outbox.transactions import atomic


def set_up(request: PageRequest) -> HttpResponse:
    """The checks call outside services, so the page comes first and then asks for them."""
    require_operator(request.user)
    findings = None
    if "check" in request.GET:
        findings = [(check.name, check.run()) for check in doctor.checks]
        findings.sort(key=lambda named: ("broken", "off", "ok").index(named[1].state))
    return render(request, "web/settings/set_up.html", {"findings": findings})


def organizations(request: PageRequest) -> HttpResponse:
    require_operator(request.user)
    form = Form(NewOrganization, request)
    form.fields["admin"].label = "Its admin's email"
    if form.submitted:
        with form, about("admin"), atomic():
            admin = create_organization(form.cleaned(), request.user)
            if mail.is_on():
                invitations.mail_link.enqueue(admin.pk)
            return redirect("first_invitation", admin.organization_id)
    counted = Organization.objects.annotate(size=Count("members"), signed_in=Count("members__last_login"))
    context = {"form": form, "page": paged(request, counted.order_by("name", "pk"))}
    return render(request, "web/settings/organizations.html", context, status=form.status)


def _find(operator: Member, organization_id: UUID) -> Organization:
    require_operator(operator)
    if not (organization := Organization.objects.filter(pk=organization_id).first()):
        raise NotFound("There is no such organization.")
    return organization


def first_invitation(request: PageRequest, organization_id: UUID) -> HttpResponse:
    """Only while its first admin is all that an organization has. After that, it is its admins' to invite."""
    admin, *others = _find(request.user, organization_id).members.order_by("created_at")[:2]
    link = None if others else invitations.link_to_copy(admin)
    context = {"member": admin, "link": link, "mailing": link and invitations.mailing(admin)}
    return render(request, "web/settings/first_invitation.html", context)


@require_POST
def switch_beta(request: PageRequest, organization_id: UUID) -> HttpResponse:
    organization, on = _find(request.user, organization_id), request.POST.get("beta") == "on"
    set_meetings_beta(organization, on, request.user)
    return done(request, f"Meetings is {'on' if on else 'off'} for {organization.name}.", "organizations")


urlpatterns = [
    path("settings/set-up", set_up, name="set_up"),
    path("settings/organizations", organizations, name="organizations"),
    path("settings/organizations/<uuid:organization_id>", first_invitation, name="first_invitation"),
    path("settings/organizations/<uuid:organization_id>/beta", switch_beta, name="switch_beta"),
]
