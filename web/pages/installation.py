"""The operator's pages: what is connected, and the organizations."""

from uuid import UUID

from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from web import invitations
from web.forms import Form, about
from web.views import PageRequest, done, paged
from willow import doctor, mail
from willow.errors import Forbidden, NotFound
from willow.orgs import audit
from willow.orgs.actions import NewOrganization, create_organization, set_meetings_beta
from willow.orgs.models import Member, Organization
from willow.outbox.transactions import atomic


def _require_operator(member: Member) -> None:
    if not member.is_operator:
        raise Forbidden("Only the operator of this installation can do that.")


def set_up(request: PageRequest) -> HttpResponse:
    """The checks call outside services, so the page comes first and then asks for them."""
    _require_operator(request.user)
    findings = None
    if "check" in request.GET:
        findings = [(check.name, check.run()) for check in doctor.checks]
        findings.sort(key=lambda named: ("broken", "off", "ok").index(named[1].state))
    return render(request, "web/settings/set_up.html", {"findings": findings})


def organizations(request: PageRequest) -> HttpResponse:
    _require_operator(request.user)
    form, admin = Form(NewOrganization, request), None
    if form.submitted:
        with form, about("admin"), atomic():
            admin = create_organization(form.cleaned())
            if mail.is_on():
                invitations.mail_link.enqueue(admin.pk)
            form = Form(NewOrganization, request, submitted=False)
    form.fields["admin"].label = "Its admin's email"
    context = {
        "form": form,
        "page": paged(request, Organization.objects.annotate(size=Count("members")).order_by("name", "pk")),
        "admin": admin,
        "link": admin and invitations.link_to_copy(admin),
    }
    return render(request, "web/settings/organizations.html", context, status=form.status)


@require_POST
def switch_beta(request: PageRequest, organization_id: UUID) -> HttpResponse:
    _require_operator(request.user)
    if not (organization := Organization.objects.filter(pk=organization_id).first()):
        raise NotFound("There is no such organization.")
    on = request.POST.get("beta") == "on"
    set_meetings_beta(organization, on)
    audit.record(request.user, "organization.beta_switched", organization.pk, on=on)
    return done(request, f"Meetings is {'on' if on else 'off'} for {organization.name}.", "organizations")


urlpatterns = [
    path("settings/set-up", set_up, name="set_up"),
    path("settings/organizations", organizations, name="organizations"),
    path("settings/organizations/<uuid:organization_id>/beta", switch_beta, name="switch_beta"),
]
