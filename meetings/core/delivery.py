"""Sends a meeting's notes to the conversations that asked for them."""

from collections.abc import Iterable

from django.dispatch import Signal

from agents.buttons import Button
from agents.messages import Details, notify
from agents.models import Role
from agents.triggers import trigger_kinds
from meetings.core import access, lifecycle, status
from meetings.models import Meeting, Request

SEND = "send_notes"

# Sent with `meeting`, inside the transaction, when the bringer asks for the notes to go out once more.
sent_again = Signal()


def _details(meeting: Meeting, *more: Button) -> Details:
    """`data` is the `Notes` structure, or empty when a harness wrote plain text."""
    buttons = [*status.buttons(meeting), *more]
    return Details(kind="summary", data=meeting.notes or {}, buttons=buttons, confidential=True)


def entitled(meeting: Meeting) -> list[Request]:
    return [each for each in lifecycle.standing_requests(meeting) if access.may_read_notes(each.member, meeting)]


def send_summary(meeting: Meeting, requests: Iterable[Request]) -> None:
    lifecycle.tell(requests, meeting.summary, role=Role.AGENT, **_details(meeting))


def send_to_bringer_alone(meeting: Meeting) -> None:
    """Others may read a thread, so it is only told where the notes are."""
    requests = lifecycle.bringers_requests(meeting)
    private = [each for each in requests if trigger_kinds[each.session.trigger].is_private(each.session)]
    details = _details(meeting, Button(label="Send them as they are", action=SEND, target=str(meeting.pk)))
    lifecycle.tell(private, meeting.summary, role=Role.AGENT, **details)
    if not private:
        notify(meeting.bringer, meeting.agent, meeting.summary, **(details | {"subject": str(meeting.pk)}))
    text = f"The notes need a look before they go out, so only {meeting.bringer.display_name} has them for now."
    lifecycle.tell([each for each in requests if each not in private], text)
