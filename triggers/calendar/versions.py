"""Which version of an event stands. The answer does not depend on the order in which they arrived."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.models import Agent
from triggers.calendar.events import Event, plain_uid
from triggers.calendar.models import Invitation, Version
from triggers.calendar.schedule import Schedule
from willow.errors import Refusal
from willow.text import digest

MAX_VERSIONS = 1000
UNCLAIMED = timedelta(days=30)


def key_of(uid: str) -> str:
    return digest(plain_uid(uid))


def lock(agent_id: object) -> None:
    """An agent's invitations change one at a time, under the lock that booking takes too."""
    Agent.objects.select_for_update(no_key=True).values("pk").get(pk=agent_id)  # type: ignore[misc]


def record(agent: Agent, sender: str, events: list[Event], copied: list[str] | None = None) -> list[Event]:
    """Returns those that were not older than what this sender had said already."""
    key, kept = key_of(events[0].uid), []
    stored = {each.slot: each for each in Version.objects.filter(agent=agent, key=key, sender=sender)}
    if len(stored.keys() | {event.slot for event in events}) > MAX_VERSIONS:
        raise Refusal(f"More than {MAX_VERSIONS:,} of its occurrences have been changed.")
    for event in events:
        version = stored.get(event.slot) or Version(agent=agent, key=key, sender=sender, slot=event.slot)
        if not version.pk or sender == Version.CALENDAR or event.rank >= _event(version).rank:
            version.event, version.copied, version.received_at = event.model_dump(mode="json"), copied, timezone.now()
            version.save()
            kept.append(event)
    return kept


def versions_of(invitation: Invitation) -> QuerySet[Version]:
    senders = (invitation.session.member.email, invitation.organizer, Version.CALENDAR)
    return Version.objects.filter(agent_id=invitation.agent_id, key=invitation.key, sender__in=senders)


def schedule_of(invitation: Invitation) -> Schedule:
    said: dict[datetime | None, dict[str, Event]] = defaultdict(dict)
    stored = list(versions_of(invitation))
    invited_to = {version.slot for version in stored if version.copied is not None}
    for version in stored:
        # Only a member can bring the agent to more of a series than it was invited to.
        if (event := _event(version)).cancelled or invited_to & {None, version.slot}:
            said[version.slot][version.sender] = event
    bringer = invitation.session.member.email
    mailed = {
        slot: later
        for slot, by in said.items()
        if (later := _later(by.get(bringer), by.get(invitation.organizer))) is not None
    }
    standing = dict(mailed)
    for slot, by in said.items():
        against = [event for event in (mailed.get(slot), mailed.get(None)) if event]
        if (seen := by.get(Version.CALENDAR)) and against and _calendar_is_later(seen, against):
            standing[slot] = seen
    return Schedule(standing.values())


def copied_on(invitation: Invitation, slot: datetime | None) -> list[str]:
    """The member who sent the latest version that covers this occurrence, and whom they copied."""
    covering = [each for each in versions_of(invitation) if each.copied is not None and each.slot in (slot, None)]
    latest = max(covering, key=lambda each: (_event(each).stamp, each.received_at), default=None)
    return list(dict.fromkeys([latest.sender, *latest.copied])) if latest else []


def forget_unclaimed() -> None:
    claimed = Invitation.objects.filter(agent=OuterRef("agent"), key=OuterRef("key"))
    Version.objects.filter(~Exists(claimed), received_at__lt=timezone.now() - UNCLAIMED).delete()


def _event(version: Version) -> Event:
    return Event.model_validate(version.event)


def _later(bringers: Event | None, organizers: Event | None) -> Event | None:
    if not bringers or not organizers:
        return bringers or organizers
    # The bringer may always cancel, however far the organizer has raised the sequence.
    if bringers.rank >= organizers.rank or (bringers.cancelled and bringers.stamp >= organizers.stamp):
        return bringers
    return organizers


def _calendar_is_later(seen: Event, mailed: list[Event]) -> bool:
    """A calendar may lag behind the mail, and never undoes a mailed cancellation."""
    return seen.sequence >= mailed[0].sequence and all(
        seen.stamp > each.stamp and not each.cancelled for each in mailed
    )
