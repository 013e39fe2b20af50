"""A member hands meetings to a colleague. Past ones pass at once, and coming ones are offered."""

from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from pydantic import BaseModel, Field

from agents.access import may_use
from agents.buttons import Button
from agents.messages import notify
from agents.models import Turn
from meetings.core import access, lifecycle
from meetings.core.eligibility import why_not_bring
from meetings.features.advisors import actions as advisors
from meetings.features.steps import running as steps
from meetings.features.steps.models import Run, RunState
from meetings.models import Meeting, State
from operations.leaving import offers
from triggers.web_chat.sessions import page_session
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.validation import Input, Invalid


class Heir(Input):
    member_id: UUID = Field(title="Hand over to")


class Handover(Heir):
    upcoming: bool = Field(True, title="Coming meetings and series", description="Yours until they accept each.")
    shared: bool = Field(True, title="Past meetings that you shared")
    private: bool = Field(False, title="Past meetings that only you can read")


class Handed(BaseModel):
    handed_over: int = 0
    offered: int = Field(0, description="Series and single meetings")
    kept: list[str] = Field([], description="Why some stay yours")


def shared_by(member: Member) -> QuerySet[Meeting]:
    return member.brought_meetings.filter(access.open_to_others_than(member), deleted=False)


def hand_over(member: Member, meeting: Meeting, to: Heir) -> Handed:
    """A coming meeting takes the rest of its series with it."""
    access.require_bringer(member, meeting)
    heir = _heir(member, to)
    if meeting.state == State.SCHEDULED:
        (group,) = (each for each in offers.by_series(offers.booked_by(member)) if meeting in each)
        _offer(member, group, heir)
        return Handed(offered=1)
    with atomic():
        _pass_on(member, meeting.pk, heir)
        _tell(member, heir, meeting, 1)
    return Handed(handed_over=1)


def hand_over_all(member: Member, asked: Handover) -> Handed:
    """Each in a transaction of its own, so that a long history holds up no call. Asking again does the rest."""
    heir, handed, kept = _heir(member, asked), Handed(), set()
    past, shared = member.brought_meetings.filter(state=State.DONE, deleted=False), shared_by(member).values("pk")
    if not asked.shared:
        past = past.exclude(pk__in=shared)
    if not asked.private:
        past = past.filter(pk__in=shared)
    for meeting_id in list(past.order_by("starts_at").values_list("pk", flat=True)):
        try:
            latest = _pass_on(member, meeting_id, heir)
            handed.handed_over += 1
        except Conflict as why:
            kept.add(str(why))
    if handed.handed_over:
        with atomic():
            _tell(member, heir, latest, handed.handed_over)
    for group in offers.by_series(offers.booked_by(member)) if asked.upcoming else ():
        try:
            _offer(member, group, heir)
            handed.offered += 1
        except Conflict as why:
            kept.add(str(why))
    handed.kept = sorted(kept)
    return handed


def _heir(member: Member, to: Heir) -> Member:
    if heir := member.organization.members.filter(pk=to.member_id, is_active=True).exclude(pk=member.pk).first():
        return heir
    raise Invalid({"member_id": "must be another active member of this organization"})


@atomic()
def _offer(member: Member, meetings: list[Meeting], heir: Member) -> None:
    first = meetings[0]
    if why_not_bring(heir, first.agent):
        raise Conflict(f"{heir.display_name} may not bring {first.agent.name}, so its bookings stay yours.")
    offers.offer(meetings, [heir], f"{member.display_name} offers you {offers.name_of(first.title, first.series)}.")
    audit.record(member, "meeting.offered", first.pk, to=str(heir.pk))


@atomic()
def _pass_on(member: Member, meeting_id: UUID, heir: Member) -> Meeting:
    """The giver can still read it. Their brief, instructions, advisors and steps' results are not passed on."""
    meeting = lifecycle.lock(meeting_id)
    access.require_bringer(member, meeting)
    if meeting.state != State.DONE:
        raise Conflict("A meeting can be handed over before the agent sets out, or once it has its notes.")
    if not may_use(heir, agent := meeting.agent):
        raise Conflict(f"{heir.display_name} cannot use {agent.name}, so its meetings stay yours. You can share them.")
    asking = Run.objects.filter(meeting=meeting, state__in=(RunState.WORKING, RunState.ASKING))
    if asking.exists() or Turn.objects.filter(subject=str(meeting.pk), state__in=Turn.OPEN).exists():
        raise Conflict("A meeting stays yours while the agent is working on it, or waits for your approval.")
    advisors.on_erased(meeting=meeting)
    steps.on_erased(meeting=meeting)
    meeting.requests.filter(member=member).update(standing=False)
    if not meeting.requests.filter(member=heir, standing=True).exists():  # new notes are written in its conversation
        meeting.requests.create(session=page_session(meeting.agent, heir, inbox=True), member=heir)
    rows.update(meeting, bringer=heir, instructions="")
    lifecycle.add_reader(meeting, member)
    lifecycle.add_reader(meeting, heir)  # so that their lists have it
    meeting.readers.remove(heir)
    audit.record(member, "meeting.handed_over", meeting.pk, to=str(heir.pk))
    return meeting


def _tell(member: Member, heir: Member, latest: Meeting, count: int) -> None:
    what = "a past meeting" if count == 1 else f"{count} past meetings"
    text = f"{member.display_name} handed you {what}, to edit, share or delete as your own."
    url = latest.page_url if count == 1 else f"{settings.BASE_URL}/meetings?show=past"
    notify(heir, latest.agent, text, buttons=[Button(label="Open", url=url)])
