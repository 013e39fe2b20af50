"""Making teams, and who is in them.

Joining opens all that was ever shared with a team, so only someone who is in it lets anybody in. An admin can take
people out and delete it, and has to ask like anyone else.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Annotated
from uuid import UUID

from django.db import IntegrityError
from django.db.models import F, Prefetch, QuerySet, prefetch_related_objects
from django.dispatch import Signal
from pydantic import Field

from agents.access import may_use, visible_agents
from agents.buttons import Button
from agents.messages import notify
from agents.models import Notice
from meetings.core import access
from meetings.models import Team
from willow.errors import Conflict, Forbidden, NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import Line
from willow.validation import Input, Invalid

# Any one of a team can agree, so a large one is not all written to.
MAX_ASKED = 5
# The keys of notices about teams begin with it.
NOTICE = "team:"

# Sent with `member`, inside the transaction, when they have joined a team or are no longer in one.
joined = Signal()
left = Signal()

TeamName = Annotated[Line, Field(min_length=1, max_length=60)]


class NewTeam(Input):
    name: TeamName
    members: list[UUID] = Field([], max_length=1000, description="Only you, unless you choose some.")


class TeamChange(Input):
    name: TeamName


def teams_of_organization(member: Member) -> QuerySet[Team]:
    """Every member sees each team and who is in it, as they must to know whom they share with."""
    return Team.objects.filter(organization_id=member.organization_id)


def find_team(member: Member, team_id: UUID) -> Team:
    if team := teams_of_organization(member).filter(pk=team_id).first():
        return team
    raise NotFound("There is no such team.")


def with_people(found: list[Team]) -> list[Team]:
    """Loads `members` and `waiting`, without those who are deactivated."""
    active = Member.objects.filter(is_active=True).order_by("email")
    prefetch_related_objects(found, Prefetch("members", active), Prefetch("waiting", active))
    return found


def find_members(actor: Member, ids: Collection[UUID]) -> list[Member]:
    found = list(Member.objects.filter(organization_id=actor.organization_id, is_active=True, pk__in=ids))
    if len(found) < len(set(ids)):
        raise NotFound("There is no such member.")
    return found


def is_in(member: Member, team: Team) -> bool:
    return team.members.filter(pk=member.pk).exists()


def may_manage(member: Member, team: Team) -> bool:
    return member.is_admin or is_in(member, team)


def require_manage(member: Member, team: Team) -> None:
    if not may_manage(member, team):
        raise Forbidden(f"Only someone in {team.name}, or an admin, can do that.")


def may_delete(member: Member, team: Team) -> bool:
    return member.is_admin or list(team.members.filter(is_active=True)[:2]) == [member]


@contextmanager
def changing(team: Team) -> Iterator[None]:
    """Teams are locked before meetings."""
    with atomic():
        rows.lock(Team, team.pk)
        if not Team.objects.filter(pk=team.pk).exists():
            raise NotFound("There is no such team.")
        yield


@atomic()
def create(actor: Member, new: NewTeam) -> Team:
    """Nothing is shared with it yet, so its first members need nobody's agreement."""
    members = find_members(actor, new.members) or [actor]
    team = Team(organization_id=actor.organization_id, name=new.name)
    _save(team)
    team.members.add(*members)
    audit.record(actor, "team.created", team.pk, members=len(members))
    return team


def rename(actor: Member, team: Team, change: TeamChange) -> None:
    with changing(team):
        require_manage(actor, team)
        if change.name != (before := team.name):
            team.name = change.name
            _save(team)
            audit.record(actor, "team.renamed", team.pk, before=before, name=team.name)


def _save(team: Team) -> None:
    try:
        team.save()
    except IntegrityError:
        raise Invalid({"name": "is taken by another team"}) from None


def add(actor: Member, team: Team, newcomers: Collection[Member]) -> bool:
    """True if they are in. Asked by anyone who is not in the team, they wait for someone who is."""
    with changing(team):
        if not (agrees := is_in(actor, team)) and not actor.is_admin and set(newcomers) != {actor}:
            raise Forbidden(f"Only someone in {team.name} can add others to it.")
        outside = set(newcomers) - set(team.members.filter(pk__in=[each.pk for each in newcomers]))
        if outside and not agrees and not team.members.filter(is_active=True).exists():
            raise Conflict(f"Nobody is left in {team.name} who could agree. An admin can delete it and make a new one.")
        for member in outside:
            (_let_in if agrees else _ask)(actor, team, member)
    return agrees or not outside


def _let_in(actor: Member, team: Team, member: Member) -> None:
    _stop_waiting(team, member)
    team.members.add(member)
    audit.record(actor, "team.member_added", team.pk, to=str(member.pk))
    _tell(member, team, member, f"{actor.display_name} added you to {team.name}. You can read what is shared with it.")
    joined.send(None, member=member)


def _ask(actor: Member, team: Team, member: Member, doubt: str = "") -> None:
    if team.waiting.filter(pk=member.pk).exists():
        return
    team.waiting.add(member)
    audit.record(actor, "team.join_asked", team.pk, to=str(member.pk))
    # The address too, since an admin can give any account any name.
    who = f"{member.name} ({member.email})" if member.name else member.email
    wish = f"{who} asks to join" if actor == member else f"{actor.display_name} asks that {who} may join"
    text = f"{wish} {team.name}, and so to read every meeting that has been shared with it.{doubt}"
    for each in team.members.filter(is_active=True).order_by(F("last_login").desc(nulls_last=True))[:MAX_ASKED]:
        _tell(each, team, member, text)


def remove(actor: Member, team: Team, member_id: UUID) -> Member:
    """Takes a member out, or turns down one who waits. Anyone may do that for themselves."""
    with changing(team):
        if actor.pk != member_id:
            require_manage(actor, team)
        if member := team.waiting.filter(pk=member_id).first():
            _stop_waiting(team, member)
            audit.record(actor, "team.join_declined", team.pk, of=str(member.pk))
            if actor != member:
                _tell(member, team, member, f"{actor.display_name} did not agree to your joining {team.name}.")
        elif member := team.members.filter(pk=member_id).first():
            _take_out(team, member)
            audit.record(actor, "team.member_removed", team.pk, of=str(member.pk))
        else:
            raise NotFound(f"That member is not in {team.name}.")
    return member


def _take_out(team: Team, member: Member) -> None:
    """What they shared stays with the team, and they share no more."""
    team.members.remove(member)
    team.standing_choices.filter(member=member).delete()
    lost = team.meetings.exclude(access.reads(member)).values_list("pk", flat=True)
    told_of = set(member.notices.values_list("subject", flat=True)) & set(map(str, lost))
    member.notices.filter(subject__in=told_of).delete()
    member.notices.filter(key__startswith=f"{NOTICE}{team.pk}").delete()
    left.send(None, member=member)


def agree_again(team: Team, member: Member, admins: list[Member]) -> None:
    """For an account that any of these admins may have taken: it waits, if one of them would gain by that."""
    with changing(team):
        if any(team.meetings.exclude(access.reads(admin)).exists() for admin in admins):
            _take_out(team, member)
            _ask(
                member,
                team,
                member,
                doubt=" They came through a link that an admin passed on, so check that it was them.",
            )


def delete(actor: Member, team: Team) -> None:
    """Its meetings stay with those who brought them."""
    with changing(team):
        if not may_delete(actor, team):
            raise Forbidden(f"Only an admin, or the last one in it, can delete {team.name}.")
        for member in team.members.all():
            _take_out(team, member)
        audit.record(actor, "team.deleted", team.pk, name=team.name)
        team.delete()


def _stop_waiting(team: Team, member: Member) -> None:
    team.waiting.remove(member)
    Notice.objects.filter(member__in=team.members.all(), key=_key(team, member)).delete()


def _key(team: Team, about: Member) -> str:
    return f"{NOTICE}{team.pk}:{about.pk}"


def _tell(member: Member, team: Team, about: Member, text: str) -> None:
    """Its button only opens the page: whoever holds an agent's Slack secret could forge a press that agreed."""
    if agent := next((each for each in visible_agents(member).order_by("created_at") if may_use(member, each)), None):
        notify(member, agent, text, key=_key(team, about), buttons=[Button(label="Open the team", url=team.page_url)])
