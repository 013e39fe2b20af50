from collections.abc import Iterable

from agents.models import Role
from meetings import lifecycle, status
from meetings.models import Meeting, Request


def send_summary(meeting: Meeting, requests: Iterable[Request]) -> None:
    """`data` is the `Notes` structure, or empty when a harness wrote plain text."""
    lifecycle.tell(
        requests,
        meeting.summary,
        role=Role.AGENT,
        kind="summary",
        data=meeting.notes or {},
        buttons=status.buttons(meeting),
        confidential=True,
    )
