"""Which member a Microsoft account is. Its `email` claim proves nothing: it can change, and guests bring their own."""

from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from django.http import HttpRequest

from willow.orgs.models import Member

MICROSOFT = "microsoft"


class SingleSignOn(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def authenticate_by_email(self, sociallogin: SocialLogin) -> tuple[Member, str] | None:
        """Asked only about an account that is tied to no member yet."""
        if sociallogin.account.provider == MICROSOFT:
            taken = SocialAccount.objects.filter(provider=MICROSOFT)
            sociallogin.email_addresses = [
                EmailAddress(email=address, verified=True)
                for address in _vouched_for(sociallogin.account.extra_data["id_token"])
                if not taken.filter(user__email=address).exists()
            ]
        found: tuple[Member, str] | None = super().authenticate_by_email(sociallogin)
        return found

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.account.provider == MICROSOFT and sociallogin.is_existing and not sociallogin.account.pk:
            sociallogin.connect(request, sociallogin.user)


def _vouched_for(claims: dict[str, Any]) -> list[str]:
    """A sign-in name is unique, and in a domain that the tenant has proved to own, unless it is a guest's."""
    if claims.get("acct") in (1, "1") or claims["tid"] not in claims.get("idp", claims["tid"]):
        return []
    domain_is_proved = claims.get("xms_edov") in (True, "1", "true")
    addresses = [claims.get("preferred_username"), claims.get("email") if domain_is_proved else None]
    return [address.lower() for address in addresses if address]
