"""Whether this server can send mail. Sending itself is `django.core.mail`."""

from collections.abc import Sequence

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from willow.errors import Conflict
from willow.text import one_line

HOW_TO_SWITCH_ON = "The operator must set EMAIL_FROM, and EMAIL_HOST or EMAIL_BACKEND."


def is_on() -> bool:
    return bool(settings.DEFAULT_FROM_EMAIL)


def for_header(text: str) -> str:
    """Python decodes whatever looks like an encoded word, which could hold a line break."""
    return one_line(text).replace("=?", "= ?")


class Off(BaseEmailBackend):
    """Stands where Django would try localhost:25."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        raise Conflict(f"Mail is off. {HOW_TO_SWITCH_ON}")
