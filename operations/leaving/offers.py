"""Offering what a member has booked to colleagues: by their own choice, or because they have left."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.buttons import Button
from agents.messages import notify
from meetings.core import access, status
from meetings.core.eligibility import why_not_bring
from meetings.features.preparation.plans import plan_of
from meetings.models import Meeting, State
from operations.leaving.models import Offer
from triggers.calendar.models import Invitation
from triggers.own_calendar.models import Visit
from willow.orgs.models import Member

TAKE = "take_over"
LASTS = timedelta(days=30)


def booked_by(member: Member) -> QuerySet[Meeting]:
    return member.brought_meetings.filter(state=State.SCHEDULED).select_related("agent").order_by("starts_at")


def by_series(meetings: Iterable[Meeting]) -> list[list[Meeting]]:
    groups = defaultdict(list)
    for meeting in meetings:
        groups[meeting.agent_id, meeting.series or meeting.pk].append(meeting)
    return list(groups.values())


def called_off(agent_id: UUID, series: str) -> dict[str, str]:
    """The ids of a series' meetings that a calendar had booked and someone called off, by their occurrences' keys."""
    meetings = Meeting.objects.filter(agent=agent_id, series=series, state=State.CANCELLED, joined_at=None)
    visits = Visit.objects.filter(request__meeting__in=meetings.exclude(series=""), end__gt=timezone.now())
    return {key: str(meeting_id) for key, meeting_id in visits.values_list("key", "request__meeting")}


def open_to(member: Member) -> QuerySet[Offer]:
    offers = Offer.objects.filter(giver__organization=member.organization_id, expires_at__gt=timezone.now())
    return offers.filter(people__icontains=str(member.pk)).select_related("giver", "agent").order_by("expires_at")


def name_of(title: str, series: str) -> str:
    kind = "series" if series else "meeting"
    return f"the {kind} “{title}”" if title else f"a {kind}"


def offer(meetings: list[Meeting], people: Collection[Member], opening: str) -> None:
    """`meetings` are one series, or one meeting. It takes the place of any earlier offer of them."""
    first = meetings[0]
    _offers_of(meetings).delete()
    invited = Invitation.objects.filter(bookings__request__meeting=first, session__member=first.bringer)
    made = Offer.objects.create(
        giver=first.bringer,
        agent=first.agent,
        invitation=invited.first(),
        series=first.series,
        title=first.title,
        people=[str(each.pk) for each in people],
        called_off=called_off(first.agent_id, first.series),
        expires_at=timezone.now() + LASTS,
    )
    made.meetings.set(meetings)
    for person in people:
        text = (
            f"{opening} Its next call is at {status.local_time(first.starts_at, person)}. If you take it over, "
            f"{first.agent.name} joins as you, and the notes are yours."
        )
        _tell(person, first, text, [Button(label="Take it over", action=TAKE, target=str(made.pk))], f"offer:{made.pk}")


def _offers_of(meetings: list[Meeting]) -> QuerySet[Offer]:
    """The calls that were booked when a series was offered may all be over by now."""
    first = meetings[0]
    of_series = Q(giver=first.bringer_id, agent=first.agent_id, series=first.series) & ~Q(series="")
    return Offer.objects.filter(Q(meetings__in=meetings) | of_series)


def _tell(person: Member, meeting: Meeting, text: str, buttons: list[Button], key: str = "") -> None:
    notify(person, meeting.agent, text, buttons=buttons, key=key, subject=str(meeting.pk), confidential=True)


def on_member_saved(instance: Member, update_fields: Collection[str] | None, **_: object) -> None:
    """On deactivating, before that cancels their bookings and forgets their calendar."""
    if instance.is_active or "is_active" not in (update_fields or ()):
        return
    for meetings in by_series(booked_by(instance).exclude(series="")):
        _tell_the_series(instance, meetings)
    Offer.objects.filter(giver=instance).exclude(meetings__state=State.SCHEDULED).delete()


def _tell_the_series(leaver: Member, meetings: list[Meeting]) -> None:
    """Taking it over sends a bot into the call, so it is for those who are invited, asked, or were given this one."""
    first, plan = meetings[0], plan_of(meetings[0])
    invited = set() if plan.event_is_private else set(plan.event_people)
    asked = set(first.requests.values_list("member_id", flat=True))
    chosen = {pk for people in _offers_of(meetings).values_list("people", flat=True) for pk in people}
    held = leaver.brought_meetings.filter(series=first.series, state=State.DONE, deleted=False)
    last = held.order_by("starts_at").last()
    opening = (
        f"{leaver.display_name} has left, so {first.agent.name} no longer joins {name_of(first.title, first.series)}."
    )
    takers = []
    for member in leaver.organization.members.filter(is_active=True):
        belongs = member.email in invited or member.pk in asked or str(member.pk) in chosen
        belongs = belongs or access.may_read(member, first)
        if belongs and not why_not_bring(member, first.agent):
            takers.append(member)
        elif belongs or (last and access.may_read(member, last)):
            _tell(member, first, f"{opening} To keep getting notes, bring an agent with the call's link.", [])
    if takers:
        offer(meetings, takers, opening)


def on_erased(meeting: Meeting, **_: object) -> None:
    """The offer of a series that is still booked outlives a call that was held."""
    rest = booked_by(meeting.bringer).filter(agent=meeting.agent_id, series=meeting.series)
    if not (meeting.series and meeting.joined_at and rest.exists()):
        Offer.objects.filter(meetings=meeting).delete()


def forget_lapsed() -> None:
    Offer.objects.filter(expires_at__lt=timezone.now()).delete()
