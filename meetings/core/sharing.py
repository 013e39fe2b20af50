"""Sharing a meeting with many at once: a team, or the channel that its summary was posted in."""

from dataclasses import dataclass
from uuid import UUID

from agents.buttons import Button
from agents.messages import notify
from meetings.core import access, lifecycle, teams
from meetings.core.controls import acting
from meetings.core.delivery import send_summary
from meetings.models import Audience, Meeting, Team
from willow.errors import Conflict, Forbidden, NotFound
from willow.orgs import audit
from willow.orgs.models import AuditEntry, Member
from willow.outbox import rows
from willow.outbox.transactions import atomic

# The audit action of someone who took an account through a link that an admin had seen.
CAME_BY_COPIED_LINK = "member.copied_link_used"


@dataclass(frozen=True)
class Readers:
    """Everyone but the bringer who can open a meeting."""

    members: list[Member]
    teams: list[tuple[Team, list[Member]]]
    channels: list[Audience]

    def __bool__(self) -> bool:
        return bool(self.members or self.teams or self.channels)


def readers_of(meeting: Meeting) -> Readers:
    shared = teams.with_people(list(meeting.teams.order_by("name")))
    return Readers(
        members=list(meeting.readers.exclude(pk=meeting.bringer_id).order_by("email")),
        teams=[(team, list(team.members.all())) for team in shared],
        channels=list(meeting.audiences.filter(taken_back=False).defer("people").order_by("pk")),
    )


def share(member: Member, meeting: Meeting, team: Team) -> None:
    """Nobody is written to, but those of the team who asked for the agent get the notes where they asked."""
    with teams.changing(team), acting(member, meeting, "shared", to=str(team.pk)) as locked:
        access.require_bringer(member, locked)
        if locked.erased:
            raise Conflict("The meeting has been erased.")
        new = [each for each in lifecycle.standing_requests(locked) if not access.may_read(each.member, locked)]
        add_team(locked, team)
        if locked.summary and not locked.notes_held:
            send_summary(locked, [each for each in new if teams.is_in(each.member, team)])


def add_team(locked: Meeting, team: Team) -> None:
    locked.teams.add(team)
    lifecycle.shared.send(None, meeting=locked, reader=team)


def unshare(member: Member, meeting: Meeting, team: Team) -> None:
    with teams.changing(team), acting(member, meeting, "unshared", of=str(team.pk)) as locked:
        access.require_bringer(member, locked)
        if not locked.teams.filter(pk=team.pk).exists():
            raise NotFound("The meeting is not shared with that team.")
        locked.teams.remove(team)
        for reader in team.members.exclude(pk__in=access.reader_ids(locked)):
            lifecycle.remove_reader(locked, reader)


def admit(member: Member, audience: Audience, person: str) -> None:
    """`person` is who the channel's service says that the member is. Each gets in once, so a take-back holds."""
    with atomic():
        meeting = lifecycle.lock(audience.meeting_id)
        if not (current := meeting.audiences.filter(pk=audience.pk).first()) or person not in current.people:
            return
        rows.update(current, people=[each for each in current.people if each != person])
        later = AuditEntry.objects.filter(subject=member.pk, action=CAME_BY_COPIED_LINK, at__gt=current.created_at)
        if not later.exists():
            rows.update(current, admitted=[*current.admitted, str(member.pk)])
            lifecycle.add_reader(meeting, member)
            audit.record(member, "meeting.opened_from_channel", meeting.pk)
            return
        text = (
            f"{member.email} of {current.name} wants to open your meeting. They joined Willow after it, through a link "
            "that an admin passed on. Share it once you know that it was them."
        )
        button = Button(label="Share the notes", action="share", target=f"{meeting.pk}:{member.pk}")
        notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk), buttons=[button])
    raise Forbidden(f"Your account is newer than this meeting, so {meeting.bringer.display_name} has been asked first.")


def close_channel(member: Member, meeting: Meeting, audience_id: int) -> Audience:
    """Also for those who have opened it already. The summary that was posted stays."""
    with acting(member, meeting, "channel_closed") as locked:
        access.require_bringer(member, locked)
        if not (audience := locked.audiences.filter(pk=audience_id, taken_back=False).first()):
            raise NotFound("The meeting is not open to that channel.")
        for reader in locked.readers.filter(pk__in=list(map(UUID, audience.admitted))):
            lifecycle.remove_reader(locked, reader)
        rows.update(audience, taken_back=True, people=[], admitted=[])
    return audience
