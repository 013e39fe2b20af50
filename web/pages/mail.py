"""What an organization has chosen for its agents' mail."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from triggers.email.policy import MailPolicy, policy_of, set_policy
from web.forms import Form
from web.views import PageRequest, done
from willow.orgs.actions import require_admin


def mail_policy(request: PageRequest) -> HttpResponse:
    require_admin(request.user)
    form = Form(MailPolicy, request, dict(policy_of(request.user)))
    if form.submitted:
        with form:
            set_policy(request.user, form.cleaned())
            return done(request, "Saved.", "mail_policy")
    return render(request, "web/settings/mail.html", {"form": form}, status=form.status)


urlpatterns = [path("settings/mail", mail_policy, name="mail_policy")]
