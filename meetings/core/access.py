"""Who sees that a meeting exists, who reads it, and who controls it."""

from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from agents.models import Session
from meetings.models import Audience, Meeting, Request, Team
from willow.errors import Forbidden, NotFound
from willow.orgs.models import Member

MANY = 1000

Shares, TeamShares, Memberships = Meeting.readers.through, Meeting.teams.through, Team.members.through

# `reader_ids` less the bringer, for many meetings at once: each meeting's id joined to a reader's, without hyphens.
READERS = """
SELECT replace(CAST(meeting_id AS text) || CAST(member_id AS text), '-', '') FROM (
    SELECT meeting_id, member_id FROM meetings_meeting_readers
    UNION ALL SELECT meeting_id, member_id FROM meetings_meeting_teams JOIN meetings_team_members USING (team_id)
) AS readers WHERE meeting_id IN ({ids})
"""


def visible_meetings(member: Member) -> QuerySet[Meeting]:
    """An admin sees that each one exists, and so does anyone who asked for it."""
    meetings = Meeting.objects.filter(organization_id=member.organization_id, deleted=False)
    return meetings if member.is_admin else meetings.filter(_involving(member))


def readable_meetings(member: Member) -> QuerySet[Meeting]:
    """To be narrowed, if only by `for_a_list`."""
    return Meeting.objects.filter(reads(member), deleted=False)


def readable_by(reader: Member | Team) -> QuerySet[Meeting]:
    """For a team, those that anyone who may ever join it can read."""
    return Meeting.objects.filter(shared_with_team(reader)) if isinstance(reader, Team) else readable_meetings(reader)


def shared_with_team(team: Team) -> Q:
    return Q(Exists(TeamShares.objects.filter(team=team, meeting=OuterRef("pk"))))


def reads(member: Member) -> Q:
    return Q(bringer=member) | _shared_with(member)


def open_to_others_than(member: Member) -> Q:
    """Whether a meeting is shared at all: by name, with a team, or with a channel."""
    others = Memberships.objects.exclude(member=member).values("team_id")
    return (
        Q(Exists(Shares.objects.filter(meeting=OuterRef("pk")).exclude(member=member)))
        | Q(Exists(TeamShares.objects.filter(meeting=OuterRef("pk"), team__in=others)))
        | Q(Exists(Audience.objects.filter(meeting=OuterRef("pk"), taken_back=False)))
    )


def reader_ids(meeting: Meeting) -> set[UUID]:
    """Every member who may read it now."""
    through_teams = Memberships.objects.filter(team__meetings=meeting).values_list("member_id", flat=True)
    by_name = Shares.objects.filter(meeting=meeting).values_list("member_id", flat=True)
    return {meeting.bringer_id, *by_name.union(through_teams, all=True)}


def for_a_list(member: Member, meetings: QuerySet[Meeting]) -> QuerySet[Meeting]:
    """The same meetings, found from the member's own rows, so that listing a few does not read everybody's."""
    brought = Meeting.objects.filter(bringer=member).values("pk")
    shared = Shares.objects.filter(member=member).values("meeting_id")
    with_teams = TeamShares.objects.filter(team__members=member).values("meeting_id")
    # With that many, a page of them turns up sooner among the organization's latest.
    if brought.union(shared, with_teams, all=True)[MANY : MANY + 1]:
        return meetings.filter(organization_id=member.organization_id)
    return meetings.filter(pk__in=brought.union(member.requests.values("meeting_id"), shared, with_teams, all=True))


def listed_meetings(member: Member) -> QuerySet[Meeting]:
    """`visible_meetings`, for going through them. Given the organization, a planner would read all of its index."""
    if member.is_admin:
        return visible_meetings(member)
    return for_a_list(member, Meeting.objects.filter(_involving(member), deleted=False))


def in_readable_meeting(member: Member) -> Q:
    """The same test for a few rows that belong to meetings, without listing all the member's meetings first."""
    return Q(Q(meeting__bringer=member) | _shared_with(member, "meeting_id"), meeting__deleted=False)


def _involving(member: Member) -> Q:
    return Q(bringer=member) | Q(pk__in=member.requests.values("meeting_id")) | _shared_with(member)


def _shared_with(member: Member | OuterRef, meeting: str = "pk") -> Q:
    """Asked of each row, since all that is shared with a member's teams may be most of what there is."""
    by_name = Shares.objects.filter(member=member, meeting_id=OuterRef(meeting))
    with_a_team = TeamShares.objects.filter(team__members=member, meeting_id=OuterRef(meeting))
    return Q(Exists(by_name)) | Q(Exists(with_a_team))


def find_meeting(member: Member, meeting_id: UUID | str) -> Meeting:
    try:
        wanted = UUID(str(meeting_id))
    except ValueError:
        raise NotFound("There is no such meeting.") from None
    for meeting in visible_meetings(member).filter(pk=wanted).select_related("agent", "bringer"):
        return meeting
    raise NotFound("There is no such meeting.")


def may_read(member: Member, meeting: Meeting) -> bool:
    return meeting.bringer_id == member.pk or Meeting.objects.filter(_shared_with(member), pk=meeting.pk).exists()


def may_read_notes(member: Member, meeting: Meeting) -> bool:
    return meeting.bringer_id == member.pk if meeting.notes_held else may_read(member, meeting)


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
    entitled = Q(member=F("meeting__bringer")) | _shared_with(OuterRef("member"), "meeting_id")
    requests = Request.objects.filter(entitled, session=session).values("meeting_id")
    return asked_in(session).filter(pk__in=requests, erased=False, joined_at__isnull=False)
