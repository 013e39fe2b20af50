"""Who sees that a meeting exists, who reads it, and who controls it."""

from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from agents.models import Session
from meetings.models import Meeting, Request
from willow.errors import Forbidden, NotFound
from willow.orgs.models import Member


def visible_meetings(member: Member) -> QuerySet[Meeting]:
    """An admin sees that each one exists, and so does anyone who asked for it."""
    meetings = Meeting.objects.filter(organization_id=member.organization_id, deleted=False)
    if member.is_admin:
        return meetings
    asked_for = Q(pk__in=member.requests.values("meeting_id"))
    return meetings.filter(Q(bringer=member) | asked_for | _shared_with(member))


def readable_meetings(member: Member) -> QuerySet[Meeting]:
    return Meeting.objects.filter(Q(bringer=member) | _shared_with(member), deleted=False)


def in_readable_meeting(member: Member) -> Q:
    """The same test for a few rows that belong to meetings, without listing all the member's meetings first."""
    shared = Meeting.readers.through.objects.filter(member=member, meeting_id=OuterRef("meeting_id"))
    return Q(Q(meeting__bringer=member) | Exists(shared), meeting__deleted=False)


def _shared_with(member: Member) -> Q:
    return Q(pk__in=Meeting.readers.through.objects.filter(member=member).values("meeting_id"))


def find_meeting(member: Member, meeting_id: UUID | str) -> Meeting:
    try:
        wanted = UUID(str(meeting_id))
    except ValueError:
        raise NotFound("There is no such meeting.") from None
    for meeting in visible_meetings(member).filter(pk=wanted).select_related("agent", "bringer"):
        return meeting
    raise NotFound("There is no such meeting.")


def may_read(member: Member, meeting: Meeting) -> bool:
    return meeting.bringer_id == member.pk or meeting.readers.filter(pk=member.pk).exists()


def require_read(member: Member, meeting: Meeting) -> None:
    if not may_read(member, meeting):
        raise Forbidden(f"{meeting.bringer.display_name} brought the agent, and has not shared this meeting with you.")


def may_stop(member: Member, meeting: Meeting) -> bool:
    return meeting.bringer_id == member.pk or (member.is_admin and member.organization_id == meeting.organization_id)


def require_stop(member: Member, meeting: Meeting) -> None:
    if not may_stop(member, meeting):
        raise Forbidden(f"Only {meeting.bringer.display_name}, who brought the agent, or an admin can do that.")


def require_bringer(member: Member, meeting: Meeting) -> None:
    if meeting.bringer_id != member.pk:
        raise Forbidden(f"Only {meeting.bringer.display_name}, who brought the agent, can do that.")


def asked_in(session: Session) -> QuerySet[Meeting]:
    """The meetings that were asked for in this conversation, the latest first."""
    asked = session.requests.values("meeting_id")
    return Meeting.objects.filter(pk__in=asked, deleted=False).select_related("agent", "bringer").order_by("-starts_at")


def readable_in(session: Session) -> QuerySet[Meeting]:
    """Those whose notes belong in it: asked for there by the bringer, or by someone they shared with."""
    entitled = Q(member=F("meeting__bringer")) | Q(meeting__readers=F("member"))
    requests = Request.objects.filter(entitled, session=session).values("meeting_id")
    return asked_in(session).filter(pk__in=requests, erased=False, joined_at__isnull=False)
