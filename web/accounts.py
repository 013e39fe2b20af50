"""Passwords, and how django-allauth behaves here: it signs members in, and never makes one."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.password_validation import CommonPasswordValidator
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from pydantic import AfterValidator, Field

from willow.orgs import audit
from willow.orgs.models import Member
from willow.text import Text


def _uncommon(password: str) -> str:
    try:
        CommonPasswordValidator().validate(password)
    except ValidationError:
        raise ValueError("must not be a commonly used one") from None
    return password


Password = Annotated[
    Text,
    Field(min_length=10, max_length=200, repr=False, description="At least 10 characters."),
    AfterValidator(_uncommon),
]


def set_password(request: HttpRequest, member: Member, password: str, *, owns_address: bool = False) -> None:
    """Signs the member in here, and out everywhere else.

    Without `owns_address`, allauth drops this password when a provider later proves who does own it.
    """
    member.set_password(password)
    member.save(update_fields=["password"])
    if owns_address:
        EmailAddress.objects.update_or_create(user=member, email=member.email, defaults={"verified": True})
        if settings.SIGN_IN_PROVIDERS:  # the way back in for someone whose Microsoft account was made anew
            from allauth.socialaccount.models import SocialAccount  # installed only then

            SocialAccount.objects.filter(user=member).delete()
    audit.record(member, "member.password_set", member.pk)
    login(request, member)


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_client_ip(self, request: HttpRequest) -> str:
        """A caller on this machine or its private network is taken for the proxy, or all would share its limits."""
        peer: str = super().get_client_ip(request)
        if not settings.PROXY_COUNT_IS_STATED and ip_address(peer).is_private:
            with suppress(ValueError):  # only the last entry is the proxy's own word
                return str(ip_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()))
        return peer

    def add_message(self, *arguments: object, **options: object) -> None:
        """The page that follows shows well enough that signing in or out worked."""
