"""The part of a meeting's page that says who can read it."""

from typing import Any

from agents.triggers import trigger_kinds
from meetings.core import lifecycle, sharing, teams
from meetings.features.teams import choices
from meetings.models import Meeting, State
from web.forms import Form
from willow.orgs.models import Member


def who_can_read(member: Member, meeting: Meeting, form: Form[Any]) -> dict[str, Any]:
    context: dict[str, Any] = {"readers": sharing.readers_of(meeting)}
    if meeting.state in Meeting.OPEN:
        context["due_teams"] = choices.due(meeting)
    if meeting.state in (*Meeting.OPEN, State.ENDED):
        asked_in = [request.session for request in lifecycle.bringers_requests(meeting)]
        context["due_channel"] = any(trigger_kinds[each.trigger].opens_meeting(each) for each in asked_in)
    if meeting.bringer_id == member.pk and not meeting.erased and (offered := _offered(member, meeting)):
        form.offer("member", [("", "A team or a member"), *offered])
        context["can_share"] = True
    return context


def _offered(member: Member, meeting: Meeting) -> list[tuple[object, str]]:
    other_teams = teams.teams_of_organization(member).exclude(meetings=meeting).order_by("name")
    others = member.organization.members.filter(is_active=True).exclude(shared_meetings=meeting).exclude(pk=member.pk)
    return [
        *((pk, f"Team: {name}") for pk, name in other_teams.values_list("pk", "name")),
        *((pk, name or email) for pk, name, email in others.order_by("email").values_list("pk", "name", "email")),
    ]
