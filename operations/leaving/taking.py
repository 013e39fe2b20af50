"""A colleague takes over a series or a coming meeting, and so confirms its link. The giver's brief stays behind."""

from itertools import islice
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from agents.messages import notify
from meetings.core import booking, lifecycle, status, templates
from meetings.core.eligibility import why_not_bring
from meetings.models import Meeting, State
from operations.leaving import offers
from operations.leaving.models import Offer
from triggers.calendar import attending, controls, holding, series, versions
from triggers.calendar.models import Booking, Invitation, Version
from triggers.email import threads
from triggers.email.models import Thread
from triggers.own_calendar import switches
from triggers.own_calendar.models import Visit
from triggers.web_chat.sessions import page_session
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

GONE = "That is no longer on offer to you. Someone may have taken it over already."
UNDER_WAY = "One of its calls is under way. Take it over once that has its notes."


@atomic()
def take_over(member: Member, target: str) -> str:
    offer = _locked(member, target)
    if why := why_not_bring(member, offer.agent):
        raise Conflict(why)
    reason, calls = f"{member.display_name} took it over.", _calls(offer)
    if offer.giver.is_active and not calls:
        raise Conflict(f"{offer.giver.display_name} no longer has it booked.")
    if offer.invitation:
        outcome = _take_invitation(member, offer, offer.invitation, reason)
    else:
        outcome = _take_calls(member, offer, calls, reason)
    audit.record(member, "meeting.taken_over", offer.meetings.earliest("starts_at").pk, of=str(offer.giver_id))
    others = Member.objects.filter(pk__in=[offer.giver_id, *offer.people], is_active=True)
    for other in others:
        who = "You" if other == member else member.display_name
        text = f"{who} took over {offers.name_of('', offer.series)} that {offer.giver.display_name} had booked."
        notify(other, offer.agent, text, key=f"offer:{offer.pk}")
    Offer.objects.filter(pk=offer.pk).delete()
    return outcome


def _locked(member: Member, target: str) -> Offer:
    try:
        found = offers.open_to(member).filter(pk=UUID(target))
    except ValueError:
        raise Conflict(GONE) from None
    for agent_id in found.values_list("agent_id", flat=True):
        versions.lock(agent_id)
    if not (offer := found.first()):
        raise Conflict(GONE)
    return offer


def _calls(offer: Offer) -> list[Meeting]:
    """Those still to come. A giver who is here may have moved on to the next of the series, or called one off."""
    if not offer.giver.is_active:
        return list(offer.meetings.filter(starts_at__gt=timezone.now()).order_by("starts_at"))
    these = Q(series=offer.series, agent=offer.agent) if offer.series else Q(offers=offer)
    return list(offers.booked_by(offer.giver).filter(these))


def _take_invitation(member: Member, offer: Offer, old: Invitation, reason: str) -> str:
    """The new one keeps the id, which names the series, and none of the bookings, whose notes were the giver's."""
    if old.bookings.filter(request__meeting__state__in=(*Meeting.ARRIVED, State.ENDED)).exists():
        raise Conflict(UNDER_WAY)
    kept_out = Q(request__meeting__state=State.FAILED, start__lte=timezone.now())
    tried = old.bookings.filter(Q(request__meeting__joined_at__isnull=False) | kept_out)
    slots = set(tried.values_list("slot", flat=True))
    upcoming = list(islice(versions.schedule_of(old).upcoming(timezone.now()), attending.LOOK_AHEAD))
    for occurrence in upcoming:
        if occurrence.slot in slots:  # the new invitation would send a bot back in
            over = status.local_time(occurrence.end, member)
            raise Conflict(f"The agent has been to a call that is still on the calendar. Take it over after {over}.")
    bookings = list(old.bookings.filter(slot__in=[each.slot for each in upcoming]).select_related("request__meeting"))
    for held in bookings if offer.giver.is_active else ():  # a leaver's were all cancelled by their leaving
        holding.notice_withdrawal(held)
    pk, sent = old.pk, versions.versions_of(old).filter(sender=offer.giver.email)
    series.withdraw(old, reason)
    Version.objects.filter(agent=old.agent, key=old.key, sender=member.email).delete()
    for version in sent:
        if old.organizer == offer.giver.email and offer.giver.is_active:
            version.pk = None  # theirs stays, since as organizer they can still move it
        version.sender = member.email
        version.save()
    old.delete()
    session = threads.session_in(Thread.objects.create(agent=offer.agent, subject=offer.title), member)
    new = Invitation.objects.create(
        pk=pk, agent=offer.agent, key=old.key, session=session, organizer=old.organizer, links=old.links
    )
    _stay_out(new, [held for held in bookings if held.called_off], offer.giver)
    if offer.series:
        return controls.follow_series(member, str(pk))
    if why := attending.why_cannot(new):
        raise Conflict(why)
    attending.report(new, outcome := attending.attend(new))
    if not outcome.booked:
        raise Conflict(" ".join(outcome.news) or "That meeting is over.")
    return booking.confirmation(outcome.booked[0])


def _stay_out(new: Invitation, called_off: list[Booking], giver: Member) -> None:
    """Each gets a request of the taker's, since the giver's go with their account."""
    member, lines = new.session.member, []
    for held in called_off:
        request = held.request.meeting.requests.create(session=new.session, member=member, standing=False)
        new.bookings.create(request=request, slot=held.slot, start=held.start, link=held.link, called_off=True)
        when = status.local_time(held.start, member)
        lines.append(f"I was called off from {giver.display_name}'s meeting at {when}, so I'll stay out of that one.")
    attending.tell(new, lines, [attending.rejoin_button(new)])


def _take_calls(member: Member, offer: Offer, calls: list[Meeting], reason: str) -> str:
    visits = Visit.objects.filter(calendar__member=offer.giver)
    called_off = offers.called_off(offer.agent_id, offer.series) if offer.giver.is_active else offer.called_off
    if key := visits.filter(request__meeting__in=calls).values_list("key", flat=True).first():
        attended = visits.filter(request__meeting__series=offer.series, request__meeting__state__in=Meeting.ARRIVED)
        if offer.series and attended.exists():  # switching the series off would take the agent out of it
            raise Conflict(UNDER_WAY)
        switches.choose(offer.giver, key, switches.Choice(on=False))
    for call in calls:
        for request in lifecycle.standing_requests(call):
            if request.member_id == offer.giver_id:
                booking.cancel(request, reason)
    in_calendar = (
        each["key"]
        for calendar in member.calendars.all()
        for each in calendar.entries
        if each["event"] == offer.series or each["key"] == key
    )
    if own := next(in_calendar, None):
        switches.choose(member, own, switches.Choice(on=True), stay_out_of=called_off)
        return "It is switched on in your calendar."
    if not calls:
        raise Conflict("Its last booked call is over. Bring the agent with the call's link.")
    known = templates.available(member.organization_id)
    booked = [
        booking.request_join(
            page_session(offer.agent, member, inbox=True),
            member,
            booking.read_link(call.url),
            join_at=call.starts_at,
            title=call.title or offer.title,
            series=offer.series,
            template=call.template * (call.template in known),
            language=call.language,
            provider=call.provider,
        )
        for call in calls
    ]
    later = " For calls that were not booked yet, connect your calendar or invite me." * bool(offer.series)
    return booking.confirmation(booked[0]) + later
