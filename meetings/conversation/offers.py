"""What an agent with no model offers to do when it is not sure, and the button that accepts."""

from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any
from uuid import UUID

from agents.briefing import Reply
from agents.buttons import Button
from agents.models import Turn
from agents.tools import gateway
from meetings.core.status import local_time
from meetings.models import Meeting, State
from meetings.text.languages import name_of
from meetings.text.links import Link
from meetings.text.times import JUST_STARTED
from meetings.tools import links_given
from willow.errors import NotFound, Refusal
from willow.orgs.models import Member
from willow.text import digest
from willow.validation import validate

ACTION = "accept_offer"
MAX_OFFERS = 5
OPEN_FOR = timedelta(days=1)

# A label, a tool and its arguments. A link is kept only as its room, so that erasing the message erases it.
type Offer = dict[str, Any]


def room_of(link: Link) -> str:
    return digest(link.service, link.room)


def join(turn: Turn, link: Link, start: datetime, language: str) -> Offer:
    label = f"Join the {link.service.label} call {_said(turn, start, 'at')}" + (
        language and f", in {name_of(language)}"
    )
    arguments = {"join_at": start.isoformat(), "language": language}
    return {"label": label, "tool": "join_meeting", "room": room_of(link), "with": arguments}


def move(turn: Turn, meeting: Meeting, start: datetime) -> Offer:
    was = meeting.starts_at.astimezone(turn.member.zone)
    label = f"Move {was:%A}'s {was:%H:%M} call to {_said(turn, start, '').strip()}"
    arguments = {"meeting_id": str(meeting.pk), "join_at": start.isoformat()}
    return {"label": label, "tool": "reschedule_meeting", "with": arguments}


def leave(turn: Turn, meeting: Meeting) -> Offer:
    call = f"the {meeting.get_service_display()} call"
    booked = meeting.state == State.SCHEDULED
    label = f"Skip {call} at {local_time(meeting.starts_at, turn.member)}" if booked else f"Leave {call} now"
    return {"label": label, "tool": "leave_meeting", "with": {"meeting_id": str(meeting.pk)}}


def _said(turn: Turn, start: datetime, before: str) -> str:
    if start <= turn.created_at - JUST_STARTED:
        raise Refusal("That time has passed.")
    year = f" in {start.year}" * (start.year > turn.created_at.year)
    return f"{before} {local_time(start, turn.member)}{year}" if start > turn.created_at else "now"


def do_or_ask(turn: Turn, offers: list[Offer], *, sure: bool) -> Reply:
    if sure and len(offers) == 1:
        return Reply(gateway.call(turn, offers[0]["tool"], _arguments(turn, offers[0])).text)
    offers = offers[:MAX_OFFERS]
    choices = ", or ".join(offer["label"][0].lower() + offer["label"][1:] for offer in offers)
    how = "Press a button, or send that call's link" if offers[1:] else "Press the button or answer “yes”"
    instead = ", or tell me another time" * (len(offers) == 1 and "join_at" in offers[0]["with"])
    return ask(turn, f"Shall I {choices}? I've changed nothing so far. {how}{instead}.", *offers)


def ask(turn: Turn, question: str, *offers: Offer) -> Reply:
    Turn.objects.filter(pk=turn.pk).update(data={**turn.data, "offers": offers, "asking": True})
    targets = (f"{turn.public_id}:{index}" for index in range(len(offers)))
    return Reply(
        question, buttons=[Button(label=each["label"], action=ACTION, target=next(targets)) for each in offers]
    )


def unanswered(turn: Turn) -> list[Turn]:
    """The member's messages just before this one, if each led to a question that is still open. The oldest first."""
    earlier = turn.session.turns.filter(
        member=turn.member, kind=turn.kind, pk__lt=turn.pk, created_at__gt=turn.created_at - OPEN_FOR
    )
    return list(takewhile(lambda each: each.data.get("asking"), earlier.order_by("-pk")[:3]))[::-1]


def accept(asked: Turn, index: int) -> str:
    offer = asked.data["offers"][index]
    tool = gateway.tools[offer["tool"]]
    outcome = tool.run(asked, validate(tool.arguments, _arguments(asked, offer)))
    Turn.objects.filter(pk=asked.pk).update(data={**asked.data, "asking": False})
    return str(outcome)


def press(member: Member, target: str) -> str:
    turn_id, _, index = target.partition(":")
    try:
        asked = Turn.objects.get(public_id=UUID(turn_id), member=member, data__has_key="offers")
        number = range(len(asked.data["offers"])).index(int(index))
    except ValueError, Turn.DoesNotExist:
        raise NotFound("Only the person who was asked can answer that.") from None
    return accept(asked, number)


def _arguments(turn: Turn, offer: Offer) -> dict[str, str]:
    if "room" not in offer:
        return dict(offer["with"])
    url = next((link.url for link in links_given(turn) if room_of(link) == offer["room"]), "")
    return {"url": url, **offer["with"]}
