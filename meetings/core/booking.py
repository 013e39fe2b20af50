"""Asking for the agent to be in a call, and changing or withdrawing that. Every trigger comes through here."""

import re
from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from agents.access import require_use
from agents.buttons import Button
from agents.messages import notify
from agents.models import Agent, Session
from meetings.core import lifecycle, limits, spoken_language, status, templates
from meetings.core.eligibility import settings_of, why_not_bring
from meetings.models import Meeting, Request, State
from meetings.providers.base import providers
from meetings.text.languages import name_of
from meetings.text.links import Link, find_link, why_no_link
from meetings.text.services import CHAT_LIMITS, Service
from willow.database.loading import load
from willow.errors import Conflict, Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import Text, digest

SAME_MEETING = timedelta(minutes=15)
# A start this far back is a call under way; further back is a mistake.
MAX_LATE = timedelta(hours=1)
MAX_AHEAD = timedelta(days=5 * 365)

Brief = Annotated[Text, Field(max_length=4000, description="What the agent should look out for. The room is not told")]
RoomBrief = Annotated[
    Text,
    Field(
        max_length=4000,
        title="What the agent may tell the room",
        description="Anyone in the call can ask for any of it.",
    ),
]


def read_link(text: str) -> Link:
    if link := find_link(text):
        return link
    raise Refusal(why_no_link(text))


def request_join(
    session: Session,
    member: Member,
    link: Link,
    *,
    join_at: datetime | None = None,
    brief: str = "",
    room_brief: str = "",
    title: str = "",
    series: str = "",
    template: str = "",
    language: str = "",
    provider: str = "",
) -> Request:
    """`link` must be one that the member gave or confirmed. Asking twice changes nothing."""
    provider = provider or settings.MEETING_PROVIDER
    starts_at = start_time(join_at)
    check_link(link, provider)
    templates.require_known(member.organization_id, template)
    with atomic():
        agent = _lock_agent(session.agent_id, member)
        if why := providers[provider].why_unready():
            raise Conflict(why)
        if meeting := _same_meeting(agent, link, starts_at):
            if series and not meeting.series and member.pk == meeting.bringer_id:
                meeting.series = series
                meeting.save(update_fields=["series"])
            if (template or room_brief) and member.pk == meeting.bringer_id:
                meeting.template, meeting.room_brief = template or meeting.template, room_brief or meeting.room_brief
                meeting.save(update_fields=["template", "room_brief"])
            if member.pk == meeting.bringer_id and meeting.state == State.SCHEDULED:
                _correct_passcode(meeting, link)
            if language not in ("", meeting.language) and member.pk == meeting.bringer_id:
                _change_language(meeting, language)
            return _add_request(meeting, session, member, brief)
        limits.require_free_bot(agent.organization_id, starts_at)
        chosen = settings_of(agent)
        spoken_language.require_known(language or chosen.language, provider, link.service)
        meeting = Meeting(
            organization_id=agent.organization_id,
            agent=agent,
            bringer=member,
            title=title[:300],
            series=series,
            template=template,
            room_brief=room_brief,
            service=link.service,
            url=link.url,
            room=_room(link),
            provider=provider,
            language=language or chosen.language,
            limit_minutes=chosen.limit_minutes,
            starts_at=starts_at,
            state=State.SCHEDULED if starts_at > timezone.now() else State.JOINING,
        )
        meeting.save(force_insert=True)
        request = meeting.requests.create(session=session, member=member, brief=brief)
        lifecycle.announce(meeting, arriving=meeting.state == State.JOINING, requests=[request])
        lifecycle.send_bot(meeting)
        audit.record(member, "meeting.requested", meeting.pk)
    return request


def reschedule(request: Request, *, join_at: datetime | None, link: Link | None = None) -> Request:
    """Moves one request to another time (None is now) or link. It may then belong to another meeting."""
    starts_at = start_time(join_at)
    with atomic():
        agent = _lock_agent(request.session.agent_id, request.member)
        meeting = lifecycle.lock(request.meeting_id)
        link = link or read_link(meeting.url)
        check_link(link, meeting.provider)
        same_link = link.url == meeting.url
        unmoved = starts_at == meeting.starts_at or (meeting.state in Meeting.ARRIVED and starts_at <= timezone.now())
        if meeting.state in Meeting.OPEN and same_link and unmoved:
            return request
        if meeting.state in Meeting.OPEN and meeting.state != State.LIVE:
            alone = lifecycle.standing_requests(meeting) == [request]
            twin = _same_meeting(agent, link, starts_at, other_than=meeting)
            if alone and not twin:
                if abs(starts_at - meeting.starts_at) > limits.OVERLAP:
                    limits.require_free_bot(agent.organization_id, starts_at)
                meeting.url, meeting.service, meeting.room = link.url, link.service, _room(link)
                meeting.starts_at = starts_at
                lifecycle.rebook(meeting)
                audit.record(request.member, "meeting.rescheduled", meeting.pk)
                request.meeting = meeting
                return request
        if meeting.state != State.LIVE or _room(link) != meeting.room:
            cancel(request, "The meeting was moved.")
        return request_join(
            request.session,
            request.member,
            link,
            join_at=join_at,
            brief=request.brief,
            room_brief=meeting.room_brief * (meeting.bringer_id == request.member_id),
            title=meeting.title,
            series=meeting.series,
            template=meeting.template * (meeting.template in templates.available(meeting.organization_id)),
            language=meeting.language,
            provider=meeting.provider,
        )


def cancel(request: Request, reason: str) -> None:
    """Withdraws one request. The agent still comes if another stands."""
    with atomic():
        meeting = lifecycle.lock(request.meeting_id)
        if meeting.state in Meeting.OPEN and request in lifecycle.standing_requests(meeting):
            lifecycle.withdraw_requests(meeting, [request], reason, quietly=True)
            audit.record(request.member, "meeting.cancelled", meeting.pk)


def confirmation(request: Request) -> str:
    """What the agent tells the member who asked."""
    meeting = request.meeting
    if meeting.bringer_id == request.member_id:
        spoken = meeting.language != settings_of(meeting.agent).language
        language = f" I'll listen for {name_of(meeting.language)}." if spoken and meeting.language != "auto" else ""
        return f"{status.describe(meeting, request.member)}{language} I'll send the summary here afterwards."
    return (
        f"{meeting.bringer.display_name} is already bringing me. {status.describe(meeting, request.member)} "
        "The notes go to them, and I've asked them whether to share with you."
    )


def start_time(join_at: datetime | None) -> datetime:
    now = timezone.now()
    if join_at and join_at < now - MAX_LATE:
        raise Refusal("That time has passed. Leave the time out to join now.")
    if join_at and join_at > now + MAX_AHEAD:
        raise Refusal("That is more than five years ahead.")
    return max(join_at or now, now)


def check_link(link: Link, provider: str) -> None:
    if link.service not in CHAT_LIMITS:
        raise Refusal(
            f"I can't join {link.service.label} calls: bots have no chat there, "
            "so people could not be told of the recording or stop it."
        )
    if link.service == Service.MICROSOFT_TEAMS and re.search(r"@thread\.(tacv2|skype)", link.room):
        raise Refusal(
            "I can't join a Teams channel meeting: bots have no chat there, so people could not be told of the "
            "recording or stop it. Ask the organizer for a meeting outside the channel."
        )
    if why := providers[provider].why_unsupported(link):
        raise Refusal(why)


def _change_language(meeting: Meeting, language: str) -> None:
    if meeting.state != State.SCHEDULED:
        raise Conflict("The language cannot change once the agent has set out. Take it out, and ask again.")
    spoken_language.require_known(language, meeting.provider, meeting.service)
    meeting.language = language
    lifecycle.rebook(meeting)


def _lock_agent(agent_id: UUID, member: Member) -> Agent:
    """Two requests for one call at the same moment must make one meeting."""
    rows.lock(Agent, agent_id)
    (agent,) = load(Agent, "it.id = %s", [agent_id], ("organization",))
    require_use(member, agent)
    if why := why_not_bring(member, agent):
        raise Conflict(why)
    return agent


def _room(link: Link) -> str:
    return digest(link.service, link.room)


def _same_meeting(agent: Agent, link: Link, starts_at: datetime, other_than: Meeting | None = None) -> Meeting | None:
    right_now = starts_at <= timezone.now()
    booked = Meeting.objects.filter(room=_room(link), agent=agent, state__in=Meeting.OPEN).order_by("starts_at")
    for meeting_id, its_start, state in booked.values_list("pk", "starts_at", "state"):
        near = abs(its_start - starts_at) <= SAME_MEETING or (right_now and state in Meeting.ARRIVED)
        if near and (other_than is None or meeting_id != other_than.pk):
            meeting = lifecycle.lock(meeting_id)
            if meeting.state in Meeting.OPEN:
                if meeting.state == State.SCHEDULED and starts_at < meeting.starts_at:
                    meeting.starts_at = starts_at  # the agent is there for whoever needs it first
                    lifecycle.rebook(meeting)
                return meeting
    return None


def _correct_passcode(meeting: Meeting, link: Link) -> None:
    if link.passcode and link.passcode != read_link(meeting.url).passcode:
        meeting.url = link.url
        lifecycle.rebook(meeting)


def _add_request(meeting: Meeting, session: Session, member: Member, brief: str) -> Request:
    request, new = meeting.requests.update_or_create(
        session=session, member=member, defaults={"standing": True, **({"brief": brief} if brief else {})}
    )
    request.meeting = meeting
    if new and member.pk == meeting.bringer_id:
        lifecycle.show_status(meeting)
    elif new:
        notify(
            meeting.bringer,
            meeting.agent,
            f"{member.display_name} also asked {meeting.agent.name} into your {meeting.get_service_display()} call "
            f"at {status.local_time(meeting.starts_at, meeting.bringer)}.",
            subject=str(meeting.pk),
            buttons=[Button(label="Share the notes", action="share", target=f"{meeting.pk}:{member.pk}")],
        )
    return request
