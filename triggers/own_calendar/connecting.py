"""Connecting a calendar, changing what is done with it, and disconnecting it."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import BeforeValidator, Field

from agents.access import find_agent, require_use
from agents.models import Agent
from meetings.core.eligibility import why_not_bring
from meetings.models import Meeting, State
from triggers.calendar import versions
from triggers.own_calendar import colleagues, plan, policy, reviewing, watching
from triggers.own_calendar.models import Calendar, Rule, Switch
from triggers.own_calendar.sources import feed
from triggers.own_calendar.sources.base import Account, Lapsed, SignedIn, sources
from willow.errors import Conflict, NotFound, Refusal
from willow.net.http_client import UserUrl
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.jobs import Retry
from willow.outbox.transactions import atomic
from willow.text import Text, digest
from willow.validation import Input, Invalid

MAX_CALENDARS = 5
SIGN_IN_TIME = timedelta(minutes=15)


class Wishes(Input):
    agent: Text = Field(max_length=60)
    join: Rule = Field(Rule.NONE, title="Which meetings it joins")


class NewFeed(Wishes):
    kind: Literal["feed"] = Field("feed", description="Google and Microsoft are connected in the browser")
    url: Annotated[UserUrl, BeforeValidator(feed.as_https)] = Field(repr=False, title="Secret iCal address")


class CalendarChange(Input):
    agent: Text | None = Field(None, max_length=60)
    join: Rule | None = None


def accounts() -> list[Account]:
    """The services that the operator has set up."""
    return [each for each in sources if isinstance(each, Account) and each.is_set_up()]


def find_calendar(member: Member, calendar_id: UUID) -> Calendar:
    for calendar in plan.calendars().filter(member=member, pk=calendar_id):
        return calendar
    raise NotFound("There is no such calendar.")


def connect_feed(member: Member, new: NewFeed) -> Calendar:
    try:
        return _connect(member, new, "feed", feed.signed_in(new.url))
    except Lapsed as why:
        raise Invalid({"url": str(why)}) from None


def begin_sign_in(member: Member, kind: str, wishes: Wishes) -> tuple[str, dict[str, Any]]:
    """Where the browser goes, and what its session must keep for `finish_sign_in`."""
    _agent_for(member, wishes)
    try:
        url, flow = _account(kind).begin(member.email)
    except Retry as why:
        raise Refusal(f"{why}. Try again.") from None
    until = (timezone.now() + SIGN_IN_TIME).timestamp()
    return url, {"kind": kind, "flow": flow, "wishes": wishes.model_dump(mode="json"), "until": until}


def finish_sign_in(member: Member, begun: dict[str, Any] | None, query: Mapping[str, str]) -> Calendar:
    if not begun or query.get("state") != begun["flow"]["state"] or timezone.now().timestamp() > begun["until"]:
        raise Refusal("That sign-in was not started by you, or has expired. Start it again.")
    try:
        signed_in = _account(begun["kind"]).finish(begun["flow"], query)
    except Retry as why:
        raise Refusal(f"{why}. Try again.") from None
    return _connect(member, Wishes(**begun["wishes"]), begun["kind"], signed_in)


def change(member: Member, calendar_id: UUID, new: CalendarChange) -> Calendar:
    with atomic():
        calendar = find_calendar(member, calendar_id)
        agent, join = calendar.agent, new.join or Rule(calendar.join)
        policy.require_offered(member, join)
        # A rule can be taken back while the agent cannot come. A deleted agent's slug may be another's by now.
        if new.agent and (new.agent != agent.slug or agent.deleted):
            agent = _agent_for(member, Wishes(agent=new.agent, join=join))
        _choose(calendar, agent, join)
        audit.record(member, "calendar.changed", calendar.pk, join=join)
    return find_calendar(member, calendar_id)


def disconnect(member: Member, calendar_id: UUID) -> None:
    with atomic():
        if not (calendar := plan.locked(find_calendar(member, calendar_id).pk)):
            return
        _forget(calendar, f"{member.display_name} disconnected their calendar.")
        audit.record(member, "calendar.disconnected", calendar_id)
    sources[calendar.kind].revoke(calendar)


def disconnect_again(calendar_id: UUID) -> None:
    """For one that a backup brought back."""
    with atomic():
        if calendar := plan.locked(calendar_id):
            _forget(calendar, f"{calendar.member.display_name} disconnected their calendar.")


def on_access_changed(organization_id: UUID, agent_id: UUID | None = None, **_: object) -> None:
    gone = {"member__organization_id": organization_id, "member__is_active": False}
    for calendar in plan.calendars().filter(**gone):
        _forget(calendar, f"{calendar.member.display_name} is no longer a member.")
    Switch.objects.filter(**gone).delete()
    calendars = Calendar.objects.filter(member__organization_id=organization_id)
    reviewing.review_later(calendars.filter(agent=agent_id) if agent_id else calendars)


def _account(kind: str) -> Account:
    for account in accounts():
        if account.name == kind:
            return account
    raise Conflict("Willow's operator has not set that service up. A secret iCal address works without.")


def _agent_for(member: Member, wishes: Wishes) -> Agent:
    agent = find_agent(member, wishes.agent)
    require_use(member, agent)
    if why := why_not_bring(member, agent):
        raise Conflict(why)
    policy.require_offered(member, wishes.join)
    return agent


def _connect(member: Member, wishes: Wishes, kind: str, signed_in: SignedIn) -> Calendar:
    """Reads it first, so that one which does not work is never stored. Connecting it again renews it."""
    agent, account, now = _agent_for(member, wishes), digest(kind, signed_in.account), timezone.now()
    _require_room(member, account)
    fields = {"kind": kind, "name": signed_in.name[:254], "connected_at": now, "failing_since": None, "problem": ""}
    trial = Calendar(member=member, grant=signed_in.grant, **fields)
    try:
        found = {**fields, **watching.look(trial, now), "grant": trial.grant}
    except Retry as why:
        raise Lapsed(f"It could not be read: {why}.") from None
    with atomic():
        versions.lock(agent.pk)
        member.refresh_from_db()
        _agent_for(member, wishes)
        _require_room(member, account)
        first = {**found, "agent": agent, "join": wishes.join}
        calendar, _ = member.calendars.update_or_create(account=account, defaults=found, create_defaults=first)
        _choose(calendar, agent, wishes.join)
        calendar.watch(now + timedelta(seconds=watching.EVERY_SECONDS[0]))
        audit.record(member, "calendar.connected", calendar.pk, kind=kind, join=wishes.join)
    return calendar


def _require_room(member: Member, account: str) -> None:
    if member.calendars.exclude(account=account).count() >= MAX_CALENDARS:
        raise Conflict(f"You can connect {MAX_CALENDARS} calendars. Disconnect one first.")


def _choose(calendar: Calendar, agent: Agent, join: Rule) -> None:
    for agent_id in sorted({agent.pk, calendar.agent_id}):
        versions.lock(agent_id)
    if agent != calendar.agent:
        for visit in calendar.visits.filter(called_off=False, request__meeting__state=State.SCHEDULED):
            reviewing.withdraw(visit, f"{agent.name} comes instead.")
        for companion in calendar.companions.filter(meeting__state=State.SCHEDULED):
            colleagues.part(companion)
    calendar.agent, calendar.join = agent, join
    Calendar.objects.filter(pk=calendar.pk).update(agent=agent, join=join)
    calendar.review()


def _forget(calendar: Calendar, reason: str) -> None:
    """Meetings that were held stay. So does what is switched off, in case the calendar is connected again."""
    visits = list(calendar.visits.select_related("request"))
    for visit in visits:
        reviewing.withdraw(visit, reason)
    never_held = Meeting.objects.filter(state=State.CANCELLED, joined_at=None)
    never_held.filter(pk__in=[visit.request.meeting_id for visit in visits]).update(title="")
    for companion in calendar.companions.all():
        colleagues.part(companion)
    Calendar.objects.filter(pk=calendar.pk).delete()
    if not calendar.member.calendars.exists():
        calendar.member.switches.exclude(on=False).delete()
