"""An admin pastes a list of people, and sees who has yet to accept."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from pydantic import Field

from web import invitations, inviting
from web.forms import Form, about
from web.pages.members import ROLES
from web.views import PageRequest, done, paged
from willow import mail
from willow.orgs.actions import require_admin
from willow.orgs.links import link_for
from willow.orgs.models import Role
from willow.text import Text
from willow.validation import Input


class Pasted(Input):
    people: Text = Field(
        max_length=50_000,
        description="Addresses, with or without names, as you copy them from a mail or a spreadsheet.",
    )
    role: Role = Role.MEMBER


def invite_many(request: PageRequest) -> HttpResponse:
    admin = request.user
    require_admin(admin)
    form = Form(Pasted, request)
    form.offer("role", ROLES)
    if form.submitted:
        with form, about("people"):
            pasted = form.cleaned()
            alike = {"role": pasted.role, "time_zone": admin.time_zone}
            people = [each.model_copy(update=alike) for each in inviting.read_people(pasted.people)]
            return done(request, _news(inviting.invite(admin, people)), "invite_many")
    page = paged(request, admin.organization.members.filter(is_active=True, last_login=None).order_by("-created_at"))
    unused = set() if mail.is_on() else invitations.unused_among(list(page))
    rows = [(each, each in unused and link_for(each, "invitation")) for each in page]
    context = {"form": form, "page": page, "rows": rows, "mail": mail.is_on()}
    return render(request, "web/settings/invite.html", context, status=form.status)


def _news(outcome: inviting.Outcome) -> str:
    count, known = len(outcome.added), outcome.already_members
    news = f"Invited {count} {'person' if count == 1 else 'people'}."
    return f"{news} Members already: {', '.join(known[:5])}{' and others' * bool(known[5:])}." if known else news


urlpatterns = [path("settings/members/invite", invite_many, name="invite_many")]
