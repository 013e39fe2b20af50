"""Takes invitations, and changes to them, from senders whom the caller has proved."""

from collections.abc import Callable

from django.utils import timezone

from agents.models import Agent, Session
from meetings.core.booking import confirmation
from triggers.calendar import answers, attending, series, versions
from triggers.calendar.events import Invite
from triggers.calendar.models import Invitation, Version
from willow.errors import Conflict
from willow.orgs.models import Member
from willow.outbox.transactions import atomic


def find(agent: Agent, invite: Invite) -> Invitation | None:
    invitations = Invitation.objects.select_related("session__member", "session__agent__organization")
    return invitations.filter(agent=agent, key=versions.key_of(invite.main.uid)).first()


def may_matter(agent: Agent, invite: Invite, sender: str) -> bool:
    """Whether someone who may not use the agent can have a say: only as the organizer of a member's invitation."""
    if invitation := find(agent, invite):
        return sender == invitation.organizer
    return sender == invite.main.organizer and all(event.cancelled for event in invite.events)


def from_member(
    agent: Agent, address: str, invite: Invite, member: Member, copied: list[str], session: Callable[[], Session]
) -> Invitation | None:
    """`address` is the agent's own, and `session` opens the conversation for a new invitation."""
    with atomic():
        versions.lock(agent.pk)
        invitation, called_off = find(agent, invite), all(event.cancelled for event in invite.events)
        if invitation and member != invitation.session.member:
            if not called_off and attending.why_cannot(invitation):
                invitation.delete()
                invitation = None
            elif member.email != invitation.organizer:
                who = invitation.session.member.display_name
                raise Conflict(f"{who} already invited me to it. Only they or its organizer can change that.")
        fresh = versions.record(agent, member.email, invite.events, copied)
        if not invitation and called_off:
            return None
        invitation = invitation or Invitation.objects.create(
            agent=agent, key=versions.key_of(invite.main.uid), session=session(), organizer=invite.main.organizer
        )
        for event in sorted(fresh, key=lambda event: event.slot is None):
            if event.url:
                attending.trust_link(invitation, event.url)
        if fresh:
            _apply(invitation, address, invite, member)
    return invitation


def from_organizer(agent: Agent, address: str, invite: Invite, sender: str) -> None:
    """An outsider may move or cancel the agent, but choose neither where it goes nor who gets its notes."""
    with atomic():
        versions.lock(agent.pk)
        fresh = may_matter(agent, invite, sender) and versions.record(agent, sender, invite.events)
        if fresh and (invitation := find(agent, invite)):
            _apply(invitation, address, invite, None)


def forget(invitation: Invitation) -> None:
    Version.objects.filter(agent_id=invitation.agent_id, key=invitation.key).delete()
    invitation.delete()


def _apply(invitation: Invitation, address: str, invite: Invite, sender: Member | None) -> None:
    now, outcome = timezone.now(), attending.attend(invitation, asked=sender == invitation.session.member)
    lines, buttons = [*map(confirmation, outcome.booked), *outcome.news], outcome.buttons
    if outcome.booked:
        lines += _who_gets_notes(invitation, outcome)
        if outcome.schedule.recurring and not invitation.following_since:
            lines.append("This event repeats. I'll join only this one occurrence, unless you ask for them all.")
            buttons.append(series.follow_button(invitation))
    elif sender == invitation.session.member and not lines and not invite.main.cancelled:
        if not next(outcome.schedule.upcoming(now), None):
            lines.append(f"I can't act on this invitation. {outcome.schedule.why_nothing(now)}")
        elif invitation.stopped or (outcome.wanted and not outcome.coming):
            lines.append("I was called off from this event, so I'll stay out.")
            buttons.append(attending.rejoin_button(invitation))
    attending.tell(invitation, lines, buttons)
    if invitation.following_since:
        invitation.wake()
    # An outsider must not be able to have the agent write to someone else.
    answerable = sender or invite.answer_to.lower() == invitation.organizer
    if outcome.coming and answerable and _stands(invite, outcome):
        answers.accept(invitation, invite, address)


def _stands(invite: Invite, outcome: attending.Outcome) -> bool:
    event, schedule = invite.main, outcome.schedule
    return not event.cancelled and event == (schedule.changes.get(event.slot) if event.slot else schedule.whole)


def _who_gets_notes(invitation: Invitation, outcome: attending.Outcome) -> list[str]:
    bringer, request = invitation.session.member, outcome.booked[0]
    slot = invitation.bookings.filter(request=request).values_list("slot", flat=True).first()
    others = [address for address in versions.copied_on(invitation, slot) if address != bringer.email]
    if not others or request.meeting.bringer_id != bringer.pk:
        return []
    return [f"The invitation also went to {', '.join(others)}, so the notes are meant for them too."]
