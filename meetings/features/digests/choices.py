from pydantic import Field

from agents.buttons import Button
from meetings.features.digests.models import Subscription
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.validation import Input

TURN_OFF = "turn_off_digest"


class Digests(Input):
    """Only what is given changes."""

    briefs: bool = Field(
        True, title="A brief before each meeting", description="What was decided last time, and what is still open."
    )
    reminders: bool = Field(
        True, title="My action items", description="When you get one, and on its due day. One message a day at most."
    )


def subscription_of(member: Member) -> Subscription:
    return Subscription.objects.filter(member=member).first() or Subscription(member=member)


def digests_of(member: Member) -> Digests:
    return Digests.model_validate(subscription_of(member), from_attributes=True)


@atomic()
def choose(member: Member, digests: Digests) -> None:
    chosen = digests.model_dump(exclude_unset=True)
    Subscription.objects.update_or_create(member=member, defaults=chosen)
    audit.record(member, "digests.chosen", member.pk, **chosen)


def turn_off_button(digest: str) -> Button:
    return Button(label="Turn these off", action=TURN_OFF, target=digest)


def press_turn_off(member: Member, digest: str) -> str:
    if digest not in Digests.model_fields:
        raise NotFound("There is no such digest.")
    choose(member, Digests(**{digest: False}))
    return f"You will get no more {digest}. To have them back, see Settings > Before and after."
