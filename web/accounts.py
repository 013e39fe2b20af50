"""How django-allauth behaves here: it signs members in, and never makes one."""

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *arguments: object, **options: object) -> None:
        """The page that follows shows well enough that signing in or out worked."""
