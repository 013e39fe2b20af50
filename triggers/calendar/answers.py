"""The iTIP reply that shows the agent as having accepted."""

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from agents.messages import post
from triggers.calendar.events import Invite
from triggers.calendar.models import Invitation

KIND = "acceptance"


def accept(invitation: Invitation, invite: Invite, address: str) -> None:
    """An organizer who did not list the agent, as when a guest forwarded the invitation, expects no answer."""
    if invite.method != "REQUEST" or address not in invite.guests:
        return
    try:
        validate_email(invite.answer_to)
    except ValidationError:
        return
    session = invitation.session
    data = {"to": invite.answer_to, "title": invite.main.title, "calendar": _reply(invite, address)}
    post(session, session.member, f"{session.agent.name} has accepted this invitation.", kind=KIND, data=data)


def _reply(invite: Invite, address: str) -> str:
    from icalendar import Calendar, Event

    calendar, reply, event = Calendar(), Event(), invite.main
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//Willow//Meetings//EN")
    calendar.add("method", "REPLY")
    reply.add("uid", event.uid)
    reply["sequence"] = str(event.sequence)  # as received, even when it is beyond the standard's 32 bits
    reply.add("dtstamp", timezone.now())
    # The standard lets a reply leave these out, but calendars' own replies have them.
    reply.add("summary", event.title)
    if event.start:
        reply.add("dtstart", event.start)
        reply.add("dtend", event.start + event.length)
    if event.slot:
        reply.add("recurrence-id", event.slot)
    reply.add("organizer", f"mailto:{invite.answer_to}")
    reply.add("attendee", f"mailto:{address}", parameters={"PARTSTAT": "ACCEPTED"})
    calendar.add_component(reply)
    written: bytes = calendar.to_ical()
    return written.decode()
