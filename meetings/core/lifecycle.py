"""A meeting's changes of state, and telling people of them. Callers hold the meeting's lock."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Unpack
from uuid import UUID

from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from agents.erasure import BLANK, erase_subject
from agents.messages import Details, post
from agents.models import Agent, Message, Notice, Role, Session
from agents.platforms.warming import warm_up
from agents.triggers import trigger_kinds
from meetings.core import status
from meetings.core.eligibility import why_not_bring
from meetings.models import Bot, Meeting, Orders, Request, Stage, State
from meetings.text.chat import defuse
from willow.database.connection import literals
from willow.database.loading import load
from willow.orgs.models import Member
from willow.outbox import rows

NOT_YET_IN = (State.SCHEDULED, State.JOINING, State.WAITING)

# Each is sent with `meeting`, inside the transaction.
state_changed = Signal()
erased = Signal()
shared = Signal()  # also with `reader`: a member or a team
unshared = Signal()  # also with `reader`: a member
# Also with `request`, which was moved out of that meeting and into another, and the `teams` that it was shared with.
moved = Signal()


def bots_of(meeting: Meeting) -> list[Bot]:
    return list(meeting.bots.order_by("created_at"))


def lock(meeting_id: UUID | str) -> Meeting:
    """Everything that changes a meeting or its bots takes this lock first, inside a transaction."""
    rows.lock(Meeting, meeting_id)
    return read(meeting_id)


def read(meeting_id: UUID | str) -> Meeting:
    """With its agent and its bringer."""
    return load(Meeting, "it.id = %s", [UUID(str(meeting_id))], ("bringer", "agent", "agent__organization"))[0]


def open_in(room: str, agent_id: UUID) -> list[Meeting]:
    """The earliest first."""
    where = f"room = %s AND agent_id = %s AND state IN {literals(Meeting.OPEN)} ORDER BY starts_at"
    return load(Meeting, where, [room, agent_id])


def lock_subject(subject: str, **_: object) -> None:
    """Before a turn or a message about the meeting is changed."""
    rows.lock(Meeting, subject)


def lock_all(meetings: QuerySet[Meeting]) -> list[UUID]:
    """The latest first, since a meeting that starts goes on to lock those before it."""
    return list(meetings.select_for_update(no_key=True).order_by("-starts_at", "pk").values_list("pk", flat=True))


def standing_requests(meeting: Meeting) -> list[Request]:
    return load(Request, "it.meeting_id = %s AND it.standing ORDER BY it.id", [meeting.pk], ("session", "member"))


def bringers_requests(meeting: Meeting) -> list[Request]:
    return [request for request in standing_requests(meeting) if request.member_id == meeting.bringer_id]


def tell(requests: Iterable[Request], text: str, *, role: Role = Role.NOTICE, **details: Unpack[Details]) -> None:
    """Once in each conversation that asked."""
    for request in {request.session_id: request for request in requests}.values():
        details["subject"] = str(request.meeting_id)
        post(request.session, request.member, text, role=role, **details)


def show_status(meeting: Meeting, requests: Collection[Request] = ()) -> None:
    """`requests` are the bringer's, if the caller has them all."""
    for request in requests or bringers_requests(meeting):
        if trigger_kinds[request.session.trigger].shows_status:
            text = status.describe(meeting, request.member)
            tell([request], text, kind="status", key=f"status:{meeting.pk}", buttons=status.buttons(meeting))


def move(meeting: Meeting, state: State, reason: str = "") -> None:
    arriving = meeting.state == State.SCHEDULED and state in Meeting.ARRIVED
    meeting.state, meeting.reason = state, reason
    if state not in Meeting.OPEN:
        meeting.ended_at, meeting.paused_until = meeting.ended_at or timezone.now(), None
    meeting.save(force_update=True)
    if state in (State.WAITING, State.LIVE):
        warm_up.enqueue(meeting.agent_id, owner=meeting.organization_id)
    announce(meeting, arriving=arriving)


def announce(meeting: Meeting, *, arriving: bool, requests: Collection[Request] = ()) -> None:
    if arriving:
        make_room(meeting)
    show_status(meeting, requests)
    state_changed.send(None, meeting=meeting)


def add_reader(meeting: Meeting, reader: Member) -> None:
    meeting.readers.add(reader)
    shared.send(None, meeting=meeting, reader=reader)


def remove_reader(meeting: Meeting, reader: Member) -> None:
    meeting.readers.remove(reader)
    reader.notices.filter(subject=str(meeting.pk)).delete()
    unshared.send(None, meeting=meeting, reader=reader)


def make_room(meeting: Meeting) -> None:
    """One agent has one bot in one call, so a later booking's start ends the earlier one."""
    for earlier in open_in(meeting.room, meeting.agent_id):
        if earlier.state in Meeting.ARRIVED and earlier != meeting:
            stop(lock(earlier.pk), "The agent's next booking on the same link began.")


def send_bot(meeting: Meeting) -> None:
    rows.insert(Bot(meeting=meeting, name=defuse(meeting.agent.name))).wake()


def dismiss_bots(meeting: Meeting, farewell: str = "") -> None:
    for bot in [bot for bot in bots_of(meeting) if not bot.recording_deleted_at]:
        if bot.wanted and bot.stage < Stage.ENDED:
            bot.set(orders=Orders.LEAVE, farewell=farewell)
        bot.wake()


def stop(meeting: Meeting, reason: str, *, farewell: str = "", already_know: Collection[Request] = ()) -> None:
    """Takes the agent out of the call, or calls off its coming. What it has heard is still summarized."""
    if meeting.state == State.LIVE:
        for bot in bots_of(meeting):
            if bot.stage < Stage.ENDED and bot.wanted:
                bot.stop_hearing()
        dismiss_bots(meeting, farewell)
        end(meeting, reason)
    elif meeting.state in Meeting.OPEN:
        dismiss_bots(meeting)
        move(meeting, State.CANCELLED, reason)
    else:
        return
    verb = "will not join" if meeting.state == State.CANCELLED else "is leaving"
    unaware = [request for request in standing_requests(meeting) if request not in already_know]
    tell(unaware, f"{meeting.agent.name} {verb} the call. {reason}")


def end(meeting: Meeting, reason: str = "") -> None:
    move(meeting, State.ENDED, reason or meeting.reason)
    meeting.wake()


def fail(meeting: Meeting, reason: str) -> None:
    """A bot that set out early, for a colleague, fails only for them: the bringer's own time is still to come."""
    requests = standing_requests(meeting)
    early = [each for each in requests if start_of(each, meeting) <= timezone.now()]
    if early and meeting.state in NOT_YET_IN and all(each.member_id != meeting.bringer_id for each in early):
        withdraw_requests(meeting, early, reason)
        return
    dismiss_bots(meeting)
    move(meeting, State.FAILED, reason)
    tell(requests, reason, kind="failure", buttons=status.buttons(meeting))


def give_up(meeting: Meeting, reason: str) -> None:
    """A bot could not get in. If it was a replacement, what the first one heard is still summarized."""
    if meeting.state == State.LIVE:
        stop(meeting, reason)
    elif meeting.state in Meeting.OPEN:
        fail(meeting, reason)


def erase(meeting: Meeting, reason: str, *, farewell: str = "") -> None:
    """Removes everything that was said, here and at the provider."""
    dismiss_bots(meeting, farewell)
    if meeting.joined_at and meeting.reason:  # it may name someone in the room, and no privacy request would find them
        for model in Message, Notice:
            model.objects.filter(subject=str(meeting.pk), text__contains=meeting.reason).update(text=BLANK)
    if meeting.title == (meeting.notes or {}).get("title"):  # it was drawn from what was said
        meeting.title = ""
    meeting.erased, meeting.summary, meeting.notes, meeting.instructions = True, "", None, ""
    meeting.left_out, meeting.corrections, meeting.room_brief = [], [], ""
    move(meeting, State.CANCELLED, reason)
    erase_content(meeting)
    erased.send(None, meeting=meeting)


def erase_content(meeting: Meeting) -> None:
    meeting.lines.all().delete()
    meeting.chat.all().delete()
    meeting.presence.all().delete()
    meeting.audiences.all().delete()
    erase_subject(str(meeting.pk))
    Session.objects.filter(bot__meeting=meeting).delete()
    Session.objects.filter(agent_id=meeting.agent_id, key=f"review:{meeting.pk}").delete()


def withdraw_requests(meeting: Meeting, requests: list[Request], reason: str, *, quietly: bool = False) -> None:
    """A meeting still to come passes to the next member who asked. One under way rests on its bringer."""
    others = [request for request in standing_requests(meeting) if request not in requests]
    still_brought = any(request.member_id == meeting.bringer_id for request in others)
    heirs = [request for request in others if not why_not_bring(request.member, meeting.agent)]
    if not still_brought and not (heirs and meeting.state == State.SCHEDULED):
        stop(meeting, reason, already_know=requests if quietly else ())
        return
    meeting.requests.filter(pk__in=[request.pk for request in requests]).update(standing=False)
    if not quietly:
        tell(requests, f"{meeting.agent.name} will not join the call for this request. {reason}")
    has_moved = _take_earliest_start(meeting, others)
    if still_brought and has_moved:
        rebook(meeting)
    if not still_brought:
        meeting.bringer = heirs[0].member
        meeting.title = meeting.series = meeting.template = meeting.room_brief = meeting.instructions = ""
        meeting.follows_choices = True
        meeting.readers.clear()
        meeting.teams.clear()
        rebook(meeting)  # its notice names the bringer
        for request in bringers_requests(meeting):
            tell([request], f"You are now the one bringing me. {status.where_notes_go(request.session)}")


def start_of(request: Request, meeting: Meeting) -> datetime:
    return request.starts_at or meeting.starts_at


def follow_requests(meeting: Meeting, *, anew: bool = False) -> None:
    """The agent is there for whoever needs it first. With `anew`, it is booked again even for the same time."""
    if _take_earliest_start(meeting, standing_requests(meeting)) or anew:
        rebook(meeting)


def _take_earliest_start(meeting: Meeting, requests: list[Request]) -> bool:
    now = timezone.now()
    earliest = max(min(start_of(request, meeting) for request in requests), now)
    if meeting.state not in NOT_YET_IN or earliest == max(meeting.starts_at, now):
        return False
    if meeting.state != State.SCHEDULED and earliest < meeting.starts_at:
        return False  # it has set out already
    meeting.requests.filter(starts_at=None).update(starts_at=meeting.starts_at)
    meeting.starts_at = earliest
    return True


def rebook(meeting: Meeting) -> None:
    """Swaps the bot for a new one. Providers change a booking only well ahead of its start; this works at any time."""
    dismiss_bots(meeting)
    move(meeting, State.SCHEDULED)
    send_bot(meeting)


def enforce_access(meeting: Meeting) -> bool:
    """Whether anyone had lost it."""
    reasons = {request: why_not_bring(request.member, meeting.agent) for request in standing_requests(meeting)}
    if lost := [request for request, why in reasons.items() if why]:
        withdraw_requests(meeting, lost, reasons[lost[0]] or "")
    return bool(lost)


def on_access_changed(organization_id: UUID, agent_id: UUID | None = None, **_: object) -> None:
    """A booking locks its agent and then meetings in any order, so the agents are locked first here as well."""
    agents = Agent.objects.filter(organization_id=organization_id)
    agents = (agents.filter(pk=agent_id) if agent_id else agents).select_for_update(no_key=True).order_by("pk")
    agent_ids = list(agents.values_list("pk", flat=True))
    for meeting_id in lock_all(Meeting.objects.filter(agent__in=agent_ids, state__in=Meeting.OPEN)):
        enforce_access(lock(meeting_id))
