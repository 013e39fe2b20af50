"""What members can do to a meeting once it is booked."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from agents.erasure import blank
from agents.messages import notify, post
from agents.models import Role, Session
from meetings.core import access, lifecycle, status
from meetings.core.delivery import send_summary
from meetings.core.room_session import chat_session
from meetings.models import Meeting, Orders, Request, Stage, State
from meetings.text.commands import DEFAULT_PAUSE, MAX_PAUSE
from meetings.text.links import find_links
from willow.errors import Conflict, NotFound
from willow.orgs import audit
from willow.orgs.deleted import find_member
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import digest


@contextmanager
def acting(member: Member, meeting: Meeting, action: str, **detail: object) -> Iterator[Meeting]:
    with atomic():
        yield lifecycle.lock(meeting.pk)
        audit.record(member, f"meeting.{action}", meeting.pk, **detail)
    meeting.refresh_from_db()


def _require_live(meeting: Meeting) -> None:
    if meeting.state != State.LIVE:
        raise Conflict(f"{meeting.agent.name} is not in the call.")


def leave(member: Member, meeting: Meeting) -> None:
    """Withdraws the member's requests. An admin who made none, or any admin not the bringer, stops it for all."""
    with acting(member, meeting, "left") as locked:
        mine = [request for request in lifecycle.standing_requests(locked) if request.member_id == member.pk]
        if not mine:
            access.require_stop(member, locked)
        reason = f"{member.display_name} asked it to leave."
        if locked.state not in Meeting.OPEN:
            return
        if mine and (member.pk == locked.bringer_id or not member.is_admin):
            lifecycle.withdraw_requests(locked, mine, reason, quietly=True)
        else:
            lifecycle.stop(locked, reason, already_know=mine)


def pause(member: Member, meeting: Meeting, length: timedelta = DEFAULT_PAUSE) -> None:
    with acting(member, meeting, "paused") as locked:
        access.require_stop(member, locked)
        _require_live(locked)
        set_pause(locked, min(length, MAX_PAUSE))


def resume(member: Member, meeting: Meeting) -> None:
    with acting(member, meeting, "resumed") as locked:
        access.require_bringer(member, locked)
        _require_live(locked)
        set_pause(locked, None)


def end_pause(locked: Meeting) -> None:
    """Once its time is up."""
    if locked.awaits_resuming:
        reason = "The room had paused the recording, and it was not resumed within an hour."
        lifecycle.stop(locked, reason, farewell="I've been paused for an hour, so I'm leaving now.")
    else:
        set_pause(locked, None)


def set_pause(locked: Meeting, length: timedelta | None, *, awaits_resuming: bool = False) -> None:
    """No length resumes. A second pause never cuts the first short."""
    bots = [bot for bot in lifecycle.bots_of(locked) if bot.wanted and bot.stage < Stage.ENDED]
    if any(bot.leave_at for bot in bots):
        return  # it has stopped for good, and a pause would keep it from reading an `opt out`
    now = timezone.now()
    locked.paused_until = max(now + length, locked.paused_until or now) if length else None
    locked.awaits_resuming = bool(length) and (awaits_resuming or locked.awaits_resuming)
    locked.save(update_fields=["paused_until", "awaits_resuming"])
    lifecycle.show_status(locked)
    for bot in bots:
        if not length:
            bot.hear_again()
        elif not bot.paused_at:
            bot.stop_hearing()
        bot.wake()


def mute(member: Member, meeting: Meeting, muted: bool) -> None:
    with acting(member, meeting, "muted" if muted else "unmuted") as locked:
        access.require_bringer(member, locked)
        Meeting.objects.filter(pk=locked.pk).update(muted=muted)


def instruct(member: Member, meeting: Meeting, instruction: str) -> None:
    with acting(member, meeting, "instructed") as locked:
        access.require_bringer(member, locked)
        if locked.state not in Meeting.OPEN:
            raise Conflict("The meeting is over.")
        Meeting.objects.filter(pk=locked.pk).update(instructions=f"{locked.instructions}\n{instruction}".strip())


def take_back_instruction(member: Member, meeting: Meeting, instruction: str) -> None:
    with acting(member, meeting, "instruction_removed") as locked:
        access.require_bringer(member, locked)
        rest = [line for line in locked.instructions.splitlines() if line.strip() != instruction.strip()]
        Meeting.objects.filter(pk=locked.pk).update(instructions="\n".join(rest))


def open_to_the_room(member: Member, meeting: Meeting, room_brief: str) -> None:
    with acting(member, meeting, "room_briefed") as locked:
        access.require_bringer(member, locked)
        if locked.state not in Meeting.OPEN:
            raise Conflict("The meeting is over.")
        Meeting.objects.filter(pk=locked.pk).update(room_brief=room_brief)


def say(member: Member, meeting: Meeting, text: str) -> None:
    with acting(member, meeting, "said") as locked:
        access.require_bringer(member, locked)
        if not (bot := locked.bots.filter(orders=Orders.ATTEND, stage=Stage.RECORDING).first()):
            raise Conflict(f"{locked.agent.name} is not in the call.")
        post(chat_session(bot), member, text, role=Role.AGENT)


def share(member: Member, meeting: Meeting, reader: Member) -> None:
    with acting(member, meeting, "shared", to=str(reader.pk)) as locked:
        access.require_bringer(member, locked)
        if reader.organization_id != locked.organization_id or not reader.is_active:
            raise NotFound("There is no such member.")
        had_it = access.may_read(reader, locked)
        if reader.pk != locked.bringer_id:  # by name it stays theirs when they leave a team
            lifecycle.add_reader(locked, reader)
        if had_it:
            return
        requests = [request for request in lifecycle.standing_requests(locked) if request.member_id == reader.pk]
        if locked.summary and requests and not locked.notes_held:
            send_summary(locked, requests)
        elif not requests:
            text = f"{member.display_name} shared a meeting of {locked.agent.name} with you."
            notify(reader, locked.agent, text, subject=str(locked.pk), buttons=status.buttons(locked)[-1:])


def unshare(member: Member, meeting: Meeting, reader_id: UUID) -> Member:
    """What they have been sent in Slack, by mail or in a chat stays with them."""
    with acting(member, meeting, "unshared", of=str(reader_id)) as locked:
        access.require_bringer(member, locked)
        if not (reader := locked.readers.exclude(pk=member.pk).filter(pk=reader_id).first()):
            raise NotFound("The meeting is not shared with that member.")
        lifecycle.remove_reader(locked, reader)
    return reader


def delete(member: Member, meeting: Meeting) -> None:
    with acting(member, meeting, "deleted") as locked:
        access.require_stop(member, locked)
        reason = f"{member.display_name} deleted the meeting."
        if locked.state in (*Meeting.OPEN, State.ENDED):
            lifecycle.tell([r for r in lifecycle.standing_requests(locked) if r.member_id != member.pk], reason)
        wipe(locked, reason)


def wipe(locked: Meeting, reason: str) -> None:
    locked.deleted, locked.url, locked.title = True, "", ""
    lifecycle.erase(locked, reason)
    locked.requests.update(brief="")
    locked.teams.clear()
    _blank_the_asking(locked)


def _blank_the_asking(meeting: Meeting) -> None:
    """A message that gave the link is a copy of the link, passcode and brief, until no meeting there is left."""
    others = Request.objects.filter(meeting__room=meeting.room, meeting__deleted=False)
    for request in meeting.requests.select_related("session"):
        if not others.filter(session=request.session).exists():
            blank(
                request.session,
                lambda text: any(digest(link.service, link.room) == meeting.room for link in find_links(text)),
            )


def discuss_in(member: Member, meeting: Meeting, session: Session) -> None:
    """Lets a reader ask about the meeting in a session of their own, other than the one that brought the agent."""
    access.require_read(member, meeting)
    meeting.requests.get_or_create(session=session, member=member, defaults={"standing": False})


def press_leave(member: Member, target: str) -> str:
    meeting = access.find_meeting(member, target)
    leave(member, meeting)
    return status.describe(meeting, member)


def press_share(member: Member, target: str) -> str:
    meeting_id, _, reader_id = target.partition(":")
    meeting = access.find_meeting(member, meeting_id)
    access.require_bringer(member, meeting)
    # Whoever holds a Slack app's signing secret can make up a press.
    offered = member.notices.filter(subject=str(meeting.pk)).values_list("buttons", flat=True)
    if target not in (button.get("target") for buttons in offered for button in buttons):
        raise NotFound("That offer no longer stands. Share the meeting on its page.")
    reader = find_member(member, reader_id)
    share(member, meeting, reader)
    return f"Shared with {reader.display_name}."
