"""Whether this server can send mail. Sending itself is `django.core.mail`."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from willow.errors import Conflict

HOW_TO_SWITCH_ON = "The operator must set EMAIL_FROM, and EMAIL_HOST or EMAIL_BACKEND."


def is_on() -> bool:
    return bool(settings.DEFAULT_FROM_EMAIL)


class Off(BaseEmailBackend):
    """Stands where Django would try localhost:25."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        if self.fail_silently:
            return 0
        raise Conflict(f"Mail is off. {HOW_TO_SWITCH_ON}")
