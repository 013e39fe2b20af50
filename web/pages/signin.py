"""The pages that need no account: first run, signing in, invitations and forgotten passwords."""

from functools import wraps

from allauth.account import views as allauth
from allauth.core import ratelimit
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from pydantic import BaseModel, Field

from web import first_run, invitations
from web.accounts import Password, set_password
from web.forms import Form
from web.views import View, done, leads_elsewhere, zone_choices
from willow import mail
from willow.errors import NotFound
from willow.orgs import links
from willow.orgs.actions import Email, MemberChange, Name, NewOrganization, TimeZone, change_member
from willow.orgs.models import Member, Organization
from willow.outbox.transactions import atomic
from willow.validation import Input


class NewPassword(BaseModel):
    password: Password


class Welcome(NewPassword):
    name: Name = Field(min_length=1, title="Your name", description="Meetings are told who brought the agent.")
    time_zone: TimeZone = "UTC"

    def profile(self) -> MemberChange:
        return MemberChange(name=self.name, time_zone=self.time_zone)


class Start(Welcome):
    organization: Name = Field(min_length=1)
    email: Email = Field(json_schema_extra={"widget": "email"})


class Forgotten(Input):
    email: Email = Field(json_schema_extra={"widget": "email"})


@login_not_required
def start(request: HttpRequest, token: str) -> HttpResponse:
    first_run.require_open(token)
    form = Form(Start, request, only=["organization", "name", "email", "password", "time_zone"])
    form.offer("time_zone", zone_choices())
    if form.submitted:
        with form, atomic():
            new = form.cleaned()
            meeting = first_run.set_up(token, NewOrganization(name=new.organization, admin=new.email), new.profile())
            set_password(request, meeting.bringer, new.password, owns_address=True)
            return redirect("meeting", meeting.pk)
    return render(request, "web/start.html", {"form": form}, status=form.status)


@login_not_required
@leads_elsewhere
def sign_in(request: HttpRequest) -> HttpResponse:
    context = {
        "providers": [(each["provider_id"], each["name"]) for each in settings.SIGN_IN_PROVIDERS],
        "is_new": not Organization.objects.exists(),
    }
    response: HttpResponse = allauth.LoginView.as_view(extra_context=context)(request)
    return response


@login_not_required
def choose_password(request: HttpRequest, token: str, purpose: links.Purpose) -> HttpResponse:
    member = links.member_with(token, purpose)
    if not member or (purpose == "invitation" and not invitations.is_unused(member)):
        raise NotFound("This link has been used or has expired. Sign in, or ask for a new password there.")
    profile = {"name": member.name, "time_zone": member.time_zone}
    form = Form(NewPassword if member.last_login else Welcome, request, profile)
    if not member.last_login:
        form.offer("time_zone", zone_choices())
    if form.submitted:
        with form, atomic():
            chosen = form.cleaned()
            if isinstance(chosen, Welcome):
                change_member(member, member, chosen.profile())
            if purpose == "invitation":
                invitations.hold_back_shares(member)
            set_password(request, member, chosen.password, owns_address=purpose == "password")
            return redirect("home")
    return render(request, "web/welcome.html", {"form": form, "member": member}, status=form.status)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    form = Form(Forgotten, request)
    if form.submitted and mail.is_on():
        with form:
            email = form.cleaned().email
            if not ratelimit.consume(request, action="reset_password", key=email):
                return render(request, "429.html", status=429)
            for member in Member.objects.filter(email=email):
                invitations.mail_link.enqueue(member.pk)
            return done(request, f"If {email} has an account, a link is on its way.", "account_login")
    return render(request, "web/forgotten.html", {"form": form, "mail": mail.is_on()}, status=form.status)


def _or_down(view: View) -> View:
    """Allauth lets an answer that is not the provider's configuration through, such as a proxy's error in JSON."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: str) -> HttpResponse:
        try:
            return view(request, **arguments)
        except OSError, KeyError:
            return render(request, "socialaccount/authentication_error.html", {"is_down": True}, status=502)

    return guarded


urlpatterns = [
    path("start/<token>", start, name="start"),
    path("sign-in", sign_in, name="account_login"),
    path("sign-out", allauth.logout, name="account_logout"),
    path("deactivated", allauth.account_inactive, name="account_inactive"),
    path("invitation/<token>", choose_password, {"purpose": "invitation"}),
    path("password/<token>", choose_password, {"purpose": "password"}),
    path("forgotten-password", forgotten, name="forgotten"),
]

if settings.SIGN_IN_PROVIDERS:
    from allauth.socialaccount import views as social
    from allauth.socialaccount.providers.openid_connect import views as openid

    urlpatterns += [
        path("sign-in/cancelled", social.login_cancelled, name="socialaccount_login_cancelled"),
        path("sign-in/<provider_id>", leads_elsewhere(_or_down(openid.login)), name="openid_connect_login"),
        path("sign-in/<provider_id>/callback", _or_down(openid.callback), name="openid_connect_callback"),
    ]
