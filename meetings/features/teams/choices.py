"""A member's standing choice, such as "my external calls go to Sales".

It takes effect as a call ends, so until then the bringer can keep that one private.
"""

from collections.abc import Collection

from django.utils import timezone

from meetings.core import access, sharing, teams
from meetings.core.controls import acting
from meetings.features.preparation.plans import plan_of
from meetings.features.real_calls import is_real_call
from meetings.models import Calls, Meeting, Request, StandingChoice, State, Team
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.colleagues import outsiders_among
from willow.orgs.models import Member
from willow.outbox import rows


def choose(member: Member, team: Team, calls: Calls | None) -> None:
    with teams.changing(team):
        if calls:
            chosen = {"calls": calls, "made_at": timezone.now()}
            StandingChoice.objects.update_or_create(member=member, team=team, defaults=chosen)
            audit.record(member, "team.standing_choice_made", team.pk, calls=calls)
        elif member.standing_choices.filter(team=team).delete()[0]:
            audit.record(member, "team.standing_choice_ended", team.pk)


def due(meeting: Meeting) -> list[Team]:
    """The teams that get it when it ends. A call whose guests are not known is not taken for an external one."""
    if not meeting.follows_choices:
        return []
    made = StandingChoice.objects.filter(member_id=meeting.bringer_id, made_at__lte=meeting.ended_at or timezone.now())
    choices = list(made.exclude(team__meetings=meeting).select_related("team").order_by("team__name"))
    if not choices or not is_real_call(meeting) or (plan := plan_of(meeting)).event_is_private:
        return []
    is_external = outsiders_among(plan.people or plan.event_people, meeting.bringer)
    return [choice.team for choice in choices if choice.calls == Calls.ALL or is_external]


def keep_private(member: Member, meeting: Meeting) -> None:
    with acting(member, meeting, "kept_private") as locked:
        access.require_bringer(member, locked)
        if locked.state not in Meeting.OPEN:
            raise Conflict("The meeting is over. Take it back from any team that has it.")
        rows.update(locked, follows_choices=False)


def on_state_changed(meeting: Meeting, **_: object) -> None:
    """Before the notes are written, so that they carry nothing over from a meeting that the team may not read."""
    if meeting.state != State.ENDED or not meeting.follows_choices:
        return
    for team in due(meeting):
        sharing.add_team(meeting, team)
        audit.record(meeting.bringer, "meeting.shared_by_choice", meeting.pk, to=str(team.pk))
    rows.update(meeting, follows_choices=False)  # writing the notes again ends it again


def on_moved(meeting: Meeting, request: Request, teams: Collection[Team] = (), **_: object) -> None:
    """What the bringer shared stays shared, and what they kept private stays so."""
    if meeting.bringer_id != request.member_id or request.meeting.bringer_id != request.member_id:
        return
    if not meeting.follows_choices:
        rows.update(request.meeting, follows_choices=False)
    for team in teams:
        sharing.add_team(request.meeting, team)
