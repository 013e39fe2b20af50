"""A member's own settings: name, time zone, password, API keys and assistants."""

from uuid import UUID

from allauth.core import ratelimit
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field

from agents.platform import mcp_url
from web.accounts import Password, set_password
from web.forms import Form
from web.once import show_once, shown_once
from web.views import PageRequest, done, zone_choices
from willow.orgs import assistants, keys
from willow.orgs.actions import MemberChange, Name, TimeZone, change_member
from willow.text import Text
from willow.validation import Input, Invalid


class Profile(Input):
    name: Name = Field("", description="Meetings are told who brought the agent.")
    time_zone: TimeZone = Field(description="For the times that you read and type.")


class PasswordChange(BaseModel):
    current: Text = Field(max_length=200, repr=False, title="Current password", json_schema_extra={"keep": False})
    new: Password = Field(title="New password")


class NewKey(Input):
    name: Name = Field(min_length=1, title="What is it for?")


def settings_home(request: PageRequest) -> HttpResponse:
    return redirect("profile")


def profile(request: PageRequest) -> HttpResponse:
    member = request.user
    password = Form(PasswordChange, request, submitted="current" in request.POST)
    form = Form(
        Profile, request, {"name": member.name, "time_zone": member.time_zone}, submitted="time_zone" in request.POST
    )
    form.offer("time_zone", zone_choices())
    if form.submitted:
        with form:
            change_member(member, member, MemberChange(**dict(form.cleaned())))
            return done(request, "Saved.", "profile")
    if password.submitted:
        if not ratelimit.consume(request, action="change_password"):
            return render(request, "429.html", status=429)
        with password:
            change = password.cleaned()
            if not member.check_password(change.current):
                raise Invalid({"current": "that is not your current password"})
            set_password(request, member, change.new)
            return done(request, "Password changed. You are signed out everywhere else.", "profile")
    context = {"form": form, "password": password}
    return render(request, "web/settings/profile.html", context, status=max(form.status, password.status))


def api_keys(request: PageRequest) -> HttpResponse:
    form = Form(NewKey, request)
    if form.submitted:
        with form:
            return show_once(request, keys.create_key(request.user, form.cleaned().name), "keys")
    context = {
        "form": form,
        "new_key": shown_once(request),
        "keys": request.user.api_keys.order_by("-created_at"),
        "assistants": assistants.connected(request.user),
        "mcp_url": mcp_url(),
    }
    return render(request, "web/settings/keys.html", context, status=form.status)


@require_POST
def revoke_key(request: PageRequest, key_id: UUID) -> HttpResponse:
    keys.revoke_key(request.user, key_id)
    return done(request, "That key no longer works.", "keys")


urlpatterns = [
    path("settings", settings_home, name="settings"),
    path("settings/profile", profile, name="profile"),
    path("settings/keys", api_keys, name="keys"),
    path("settings/keys/<uuid:key_id>/revoke", revoke_key, name="revoke_key"),
]
