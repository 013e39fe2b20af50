"""What the bringer can do with advisors and their cards."""

import uuid
from typing import Literal, Self

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from pydantic import Field, model_validator

from agents.access import require_use
from agents.models import Session
from meetings.core import access, controls, lifecycle
from meetings.core.eligibility import TRIGGER
from meetings.features.advisors.models import Advisor, Budget, Card
from meetings.features.advisors.rounds import advise
from meetings.models import Meeting
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text, one_line
from willow.validation import Input

MAX_ADVISORS = 5
ROLES = {
    "fact_checker": (
        "fact checker",
        "Watch for figures, dates and claims that contradict what was said earlier, or well-established fact.",
    ),
    "risk_spotter": (
        "risk spotter",
        "Watch for promises, deadlines and assumptions that could go badly wrong, and that nobody has questioned.",
    ),
    "custom": ("advisor", ""),
}


class NewAdvisor(Input):
    role: Literal["fact_checker", "risk_spotter", "custom"] = "custom"
    instructions: Text = Field("", max_length=1000, title="In your own words", description="What it should watch for.")
    name: Text = Field("", max_length=60)

    @model_validator(mode="after")
    def _knows_what_to_watch(self) -> Self:
        if self.role == "custom" and not self.instructions:
            raise ValueError("Choose a role, or give `instructions` that say what it should watch for.")
        return self


def advisors_of(meeting: Meeting) -> QuerySet[Advisor]:
    """A booking can pass to another bringer, who does not inherit them."""
    return meeting.advisors.filter(session__member=meeting.bringer_id).order_by("created_at")


def arm(member: Member, meeting: Meeting, new: NewAdvisor) -> Advisor:
    """Arming the same one again changes nothing."""
    name, watch = ROLES[new.role]
    fields = {
        "role": new.role,
        "name": one_line(new.name) or name,
        "instructions": f"{watch} {new.instructions}".strip(),
    }
    with atomic():
        meeting = lifecycle.lock(meeting.pk)
        access.require_bringer(member, meeting)
        require_use(member, meeting.agent)
        if meeting.state not in Meeting.OPEN:
            raise Conflict("The meeting is over.")
        if same := advisors_of(meeting).filter(**fields).first():
            return same
        if advisors_of(meeting).count() >= MAX_ADVISORS:
            raise Conflict(f"A meeting can have {MAX_ADVISORS} advisors. Remove one first.")
        new_id = uuid.uuid4()
        session = meeting.agent.sessions.create(member=member, trigger=TRIGGER, key=f"advisor:{new_id}")
        Budget.objects.get_or_create(meeting=meeting)
        audit.record(member, "advisor.armed", meeting.pk, role=new.role)
        advise.enqueue(meeting.pk, owner=meeting.organization_id)
        return meeting.advisors.create(id=new_id, session=session, **fields)


def disarm(member: Member, meeting: Meeting, advisor_id: uuid.UUID) -> None:
    access.require_bringer(member, meeting)
    with atomic():
        if not advisors_of(meeting).filter(pk=advisor_id).delete()[0]:
            raise NotFound("There is no such advisor.")
        audit.record(member, "advisor.removed", meeting.pk)


def press_post(member: Member, target: str) -> str:
    try:
        card = Card.objects.select_related("meeting").get(pk=target, meeting__bringer=member)
    except ValidationError, Card.DoesNotExist:
        raise NotFound("There is no such card.") from None
    with atomic():
        lifecycle.lock(card.meeting_id)
        if not Card.objects.filter(pk=card.pk, posted=False).update(posted=True):
            return "That card has been posted already."
        controls.say(member, card.meeting, card.text)
    return "Posted in the meeting's chat."


def on_erased(meeting: Meeting, **_: object) -> None:
    Session.objects.filter(pk__in=meeting.advisors.values("session")).delete()
    meeting.cards.all().delete()
    Budget.objects.filter(meeting=meeting).delete()
