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
from meetings.core import access, lifecycle, limits, spoken_language, status, templates
from meetings.core.eligibility import MeetingSettings, require_bring, settings_of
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
SAME_DAY = timedelta(hours=12)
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
        agent, chosen = _lock_agent(session.agent_id, member)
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
            return _add_request(meeting, session, member, brief, starts_at)
        limits.require_budget(agent.organization, starts_at)
        limits.require_free_bot(agent.organization_id, starts_at)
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
        request = Request(
            meeting=rows.insert(meeting), session=session, member=member, brief=brief, starts_at=starts_at
        )
        rows.insert(request)
        lifecycle.announce(meeting, arriving=meeting.state == State.JOINING, requests=[request])
        lifecycle.send_bot(meeting)
        audit.record(member, "meeting.requested", meeting.pk)
    return request


def reschedule(request: Request, *, join_at: datetime | None, link: Link | None = None) -> Request:
    """Moves one request to another time (None is now) or link. It may then belong to another meeting."""
    with atomic():
        agent, _ = _lock_agent(request.session.agent_id, request.member)
        return _move(agent, lifecycle.lock(request.meeting_id), [request], join_at, link)


def change(
    member: Member,
    meeting: Meeting,
    *,
    join_at: datetime | None = None,
    link: Link | None = None,
    brief: str | None = None,
    language: str | None = None,
) -> Meeting:
    """The bringer's own edit, in which None changes nothing. A meeting that a colleague also asked for stays where it
    is for them, so the one returned may be another."""
    access.require_bringer(member, meeting)
    with atomic():
        (agent, chosen), meeting = _lock_agent(meeting.agent_id, member), lifecycle.lock(meeting.pk)
        access.require_bringer(member, meeting)
        if meeting.state not in Meeting.OPEN:
            raise Conflict("The meeting is over. Book the agent again instead.")
        requests = lifecycle.bringers_requests(meeting)
        if brief is not None and brief != brief_of(requests):
            for request in requests:
                rows.update(request, brief=brief if request is requests[0] else "")
            audit.record(member, "meeting.briefed", meeting.pk)
        if language is not None and (language := language or chosen.language) != meeting.language:
            _change_language(meeting, language)
        if not join_at and (not link or link.url == meeting.url):
            return meeting
        if meeting.state == State.LIVE:
            raise Conflict(f"{agent.name} is in the call already. Have it leave, and book it again.")
        instructions, readers = meeting.instructions, list(meeting.readers.all())
        new = _move(agent, meeting, requests, join_at or max(own_start(meeting), timezone.now()), link).meeting
        if new != meeting and new.bringer_id == member.pk:
            rows.update(new, instructions="\n".join(filter(None, [new.instructions, instructions])))
            for reader in readers:
                lifecycle.add_reader(new, reader)
        return new


def own_start(meeting: Meeting) -> datetime:
    """The bringer's, which a colleague who needs the agent sooner does not change."""
    starts = (lifecycle.start_of(request, meeting) for request in lifecycle.bringers_requests(meeting))
    return min(starts, default=meeting.starts_at)


def brief_of(requests: list[Request]) -> str:
    return "\n\n".join(dict.fromkeys(request.brief for request in requests if request.brief))


def booked_nearby(member: Member, agent: Agent, link: Link, join_at: datetime | None) -> Meeting | None:
    """The member's booking on this link that a new one may be meant to replace."""
    starts_at = start_time(join_at)
    booked = Meeting.objects.filter(room=_room(link), agent=agent, state=State.SCHEDULED, bringer=member)
    nearby = booked.filter(starts_at__range=(starts_at - SAME_DAY, starts_at + SAME_DAY))
    nearest = min(nearby, key=lambda each: abs(each.starts_at - starts_at), default=None)
    return nearest if nearest and own_start(nearest) != starts_at else None


def _move(
    agent: Agent, meeting: Meeting, requests: list[Request], join_at: datetime | None, link: Link | None
) -> Request:
    """`requests` are one member's. Returns the first, or what has taken its place."""
    starts_at, first, link = start_time(join_at), requests[0], link or read_link(meeting.url)
    check_link(link, meeting.provider)
    standing, same_link = lifecycle.standing_requests(meeting), link.url == meeting.url
    others = [lifecycle.start_of(each, meeting) for each in standing if each not in requests]
    first.meeting = meeting
    if meeting.state == State.LIVE and same_link and (starts_at == meeting.starts_at or starts_at <= timezone.now()):
        return first
    if meeting.state in lifecycle.NOT_YET_IN and first in standing:
        same_call = same_link or (_room(link) == meeting.room and first.member_id == meeting.bringer_id)
        stays = not others or (same_call and abs(starts_at - min(others)) <= SAME_MEETING)
        unmoved = same_link and starts_at == meeting.starts_at
        if stays and (unmoved or not _same_meeting(agent, link, starts_at, other_than=meeting)):
            _move_within(meeting, requests, starts_at, link)
            return first
    kept = {"language": meeting.language, "provider": meeting.provider}
    if meeting.bringer_id == first.member_id:  # the rest is the bringer's
        kept |= {
            "room_brief": meeting.room_brief,
            "title": meeting.title * (meeting.title != (meeting.notes or {}).get("title")),  # not one drawn from speech
            "series": meeting.series,
            "template": meeting.template * (meeting.template in templates.available(meeting.organization_id)),
        }
    teams = list(meeting.teams.all())
    if meeting.state != State.LIVE or _room(link) != meeting.room:
        for request in requests:
            cancel(request, "The meeting was moved.")
    moved = [
        request_join(each.session, each.member, link, join_at=join_at, brief=each.brief, **kept) for each in requests
    ]
    lifecycle.moved.send(None, meeting=meeting, request=moved[0], teams=teams)
    return moved[0]


def _move_within(meeting: Meeting, requests: list[Request], starts_at: datetime, link: Link) -> None:
    before = meeting.starts_at, meeting.url
    if starts_at < meeting.starts_at:
        limits.require_budget(meeting.agent.organization, starts_at)
    if abs(starts_at - meeting.starts_at) > limits.OVERLAP:
        limits.require_free_bot(meeting.organization_id, starts_at)
    if link.service != meeting.service:
        spoken_language.require_known(meeting.language, meeting.provider, link.service)
    for request in requests:
        rows.update(request, starts_at=starts_at)
    meeting.url, meeting.service, meeting.room = link.url, link.service, _room(link)
    lifecycle.follow_requests(meeting, anew=meeting.url != before[1])
    if (meeting.starts_at, meeting.url) != before:
        audit.record(requests[0].member, "meeting.rescheduled", meeting.pk)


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
        return f"{status.describe(meeting, request.member)}{language} {status.where_notes_go(request.session)}"
    already = f"{meeting.bringer.display_name} is already bringing me. {status.describe(meeting, request.member)}"
    if access.may_read(request.member, meeting):
        return f"{already} It is shared with you, so I'll send the summary here afterwards."
    return f"{already} The notes go to them, and I've asked them whether to share with you."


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


def _lock_agent(agent_id: UUID, member: Member) -> tuple[Agent, MeetingSettings]:
    """Two requests for one call at the same moment must make one meeting."""
    rows.lock(Agent, agent_id)
    (agent,) = load(Agent, "it.id = %s", [agent_id], ("organization",))
    require_use(member, agent)
    return agent, require_bring(member, agent)


def _room(link: Link) -> str:
    return digest(link.service, link.room)


def _same_meeting(agent: Agent, link: Link, starts_at: datetime, other_than: Meeting | None = None) -> Meeting | None:
    right_now = starts_at <= timezone.now()
    for each in lifecycle.open_in(_room(link), agent.pk):
        near = abs(each.starts_at - starts_at) <= SAME_MEETING or (right_now and each.state in Meeting.ARRIVED)
        if near and each != other_than:
            meeting = lifecycle.lock(each.pk)
            if meeting.state in Meeting.OPEN:
                return meeting
    return None


def _correct_passcode(meeting: Meeting, link: Link) -> None:
    if link.passcode and link.passcode != read_link(meeting.url).passcode:
        meeting.url = link.url
        lifecycle.rebook(meeting)


def _add_request(meeting: Meeting, session: Session, member: Member, brief: str, starts_at: datetime) -> Request:
    request, new = meeting.requests.update_or_create(
        session=session,
        member=member,
        defaults={"standing": True, "starts_at": starts_at, **({"brief": brief} if brief else {})},
    )
    request.meeting = meeting
    lifecycle.follow_requests(meeting)
    if new and member.pk == meeting.bringer_id:
        lifecycle.show_status(meeting)
    elif new:
        share = Button(label="Share the notes", action="share", target=f"{meeting.pk}:{member.pk}")
        notify(
            meeting.bringer,
            meeting.agent,
            f"{member.display_name} also asked {meeting.agent.name} into your {meeting.get_service_display()} call "
            f"at {status.local_time(meeting.starts_at, meeting.bringer)}.",
            subject=str(meeting.pk),
            buttons=[] if access.may_read(member, meeting) else [share],
        )
    return request
