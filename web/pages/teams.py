"""The organization's teams, who is in each, and a member's standing choice for it."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST
from pydantic import Field

from meetings.core import teams
from meetings.features.teams import choices
from meetings.models import Calls, Team
from web.forms import Form
from web.views import PageRequest, done, paged
from willow.orgs.models import Member
from willow.validation import Input, Invalid


class Newcomers(Input):
    members: list[UUID] = Field([], max_length=1000)


class SharingChoice(Input):
    calls: Calls | None = Field(
        None,
        title="Share with this team",
        description="From now on, as each call ends. The invitation tells who is from outside. Private "
        "events, rehearsals and imports are left out.",
    )


def _options(members: QuerySet[Member]) -> list[tuple[UUID, str]]:
    found = members.filter(is_active=True).order_by("email").values_list("pk", "name", "email")
    return [(pk, f"{name} ({email})" if name else email) for pk, name, email in found]


def team_list(request: PageRequest) -> HttpResponse:
    member = request.user
    form = Form(teams.NewTeam, request, {"members": [member.pk]})
    form.offer("members", _options(member.organization.members.all()))
    if form.submitted:
        with form:
            return redirect("team", teams.create(member, form.cleaned()).pk)
    page = paged(request, teams.teams_of_organization(member).order_by(Lower("name")))
    context = {"form": form, "page": page, "teams": teams.with_people(list(page))}
    return render(request, "web/teams/list.html", context, status=form.status)


def team(request: PageRequest, team_id: UUID) -> HttpResponse:
    return _show(request, teams.find_team(request.user, team_id))


def _show(request: PageRequest, team: Team, status: int = 200, **refused: Form[Any]) -> HttpResponse:
    member = request.user
    chosen = member.standing_choices.filter(team=team).values_list("calls", flat=True).first()
    forms: dict[str, Form[Any]] = {
        "add": Form(Newcomers, request, submitted=False),
        "name": Form(teams.TeamChange, request, {"name": team.name}, submitted=False),
        "choice": Form(SharingChoice, request, {"calls": chosen}, submitted=False),
    }
    forms |= refused
    forms["add"].offer("members", others := _options(member.organization.members.exclude(teams=team)))
    forms["choice"].offer("calls", [("", "None of my calls"), *Calls.choices])
    teams.with_people([team])
    context = {
        "team": team,
        "forms": forms,
        "is_in": member in team.members.all(),
        "can_add": others and team.members.all(),
        "may_manage": teams.may_manage(member, team),
        "may_delete": teams.may_delete(member, team),
    }
    return render(request, "web/teams/team.html", context, status=status)


@require_POST
def add(request: PageRequest, team_id: UUID) -> HttpResponse:
    found, form = teams.find_team(request.user, team_id), Form(Newcomers, request)
    form.offer("members", [])  # so that it is read as ticked boxes
    with form:
        if not (newcomers := teams.find_members(request.user, form.cleaned().members)):
            raise Invalid({"members": "choose someone first"})
        is_in = teams.add(request.user, found, newcomers)
        return done(request, "Added." if is_in else f"Asked. Someone in {found.name} has to agree.", "team", team_id)
    return _show(request, found, form.status, add=form)


@require_POST
def remove(request: PageRequest, team_id: UUID, member_id: UUID) -> HttpResponse:
    found = teams.find_team(request.user, team_id)
    member = teams.remove(request.user, found, member_id)
    who = "You are" if member == request.user else f"{member.display_name} is"
    return done(request, f"{who} not in {found.name}.", "team", team_id)


@require_POST
def rename(request: PageRequest, team_id: UUID) -> HttpResponse:
    found, form = teams.find_team(request.user, team_id), Form(teams.TeamChange, request)
    teams.require_manage(request.user, found)
    with form:
        teams.rename(request.user, found, form.cleaned())
        return done(request, "Renamed.", "team", team_id)
    return _show(request, teams.find_team(request.user, team_id), form.status, name=form)


@require_POST
def choose(request: PageRequest, team_id: UUID) -> HttpResponse:
    found, form = teams.find_team(request.user, team_id), Form(SharingChoice, request)
    with form:
        choices.choose(request.user, found, form.cleaned().calls)
        return done(request, "Saved. Calls that have ended stay as they are.", "team", team_id)
    return _show(request, found, form.status, choice=form)


@require_POST
def delete(request: PageRequest, team_id: UUID) -> HttpResponse:
    teams.delete(request.user, teams.find_team(request.user, team_id))
    return done(request, "The team is deleted.", "teams")


urlpatterns = [
    path("teams", team_list, name="teams"),
    path("teams/<uuid:team_id>", team, name="team"),
    path("teams/<uuid:team_id>/members", add, name="add_to_team"),
    path("teams/<uuid:team_id>/members/<uuid:member_id>/remove", remove, name="remove_from_team"),
    path("teams/<uuid:team_id>/name", rename, name="rename_team"),
    path("teams/<uuid:team_id>/standing-choice", choose, name="standing_choice"),
    path("teams/<uuid:team_id>/delete", delete, name="delete_team"),
]
