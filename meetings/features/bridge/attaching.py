"""Who may attach a bridge to a meeting, and whether one is attached."""

from datetime import timedelta
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone

from agents.access import require_use
from meetings.core import access
from meetings.features.bridge.models import Attachment
from meetings.features.watching import news
from meetings.models import Meeting
from willow.errors import Conflict, NotFound
from willow.live import role
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

ROUTE = "bridge"
HEARTBEAT = timedelta(seconds=10)
MAX_PER_MEMBER = 500


def require_attach(member: Member, meeting: Meeting) -> None:
    access.require_bringer(member, meeting)
    require_use(member, meeting.agent)


def current_meeting(member: Member) -> Meeting:
    calls = list(member.brought_meetings.filter(state__in=Meeting.ARRIVED).select_related("agent", "bringer")[:10])
    if not calls:
        raise NotFound("No agent of yours is in a call. Bring one, or name a booked meeting to wait for it.")
    if calls[1:]:
        named = ", ".join(f"{each.pk} ({each.title or each.agent.name})" for each in calls)
        raise Conflict(f"You have brought agents into several calls. Name one: {named}.")
    return calls[0]


def stream_address(member: Member, meeting: Meeting) -> str:
    require_attach(member, meeting)
    role.need()
    return role.address(ROUTE, meeting.pk)


def attach(member: Member, key_id: UUID, meeting: Meeting) -> Attachment:
    with atomic():
        if alive().filter(key__member=member).count() >= MAX_PER_MEMBER:
            raise Conflict(f"You have {MAX_PER_MEMBER} bridges attached, which is the limit.")
        news.follow(meeting.pk)
        audit.record(member, "bridge.attached", meeting.pk)
        return Attachment.objects.create(meeting=meeting, key_id=key_id)


def alive() -> QuerySet[Attachment]:
    return Attachment.objects.filter(seen_at__gt=timezone.now() - 3 * HEARTBEAT, key__member=F("meeting__bringer"))


def is_attached(meeting: Meeting) -> bool:
    return meeting.followed and alive().filter(meeting=meeting).exists()


def forget_the_gone() -> None:
    Attachment.objects.filter(seen_at__lt=timezone.now() - timedelta(hours=1)).delete()
