"""Does what the room says. Callers hold the meeting's lock."""

from datetime import datetime, timedelta

from django.utils import timezone
from pydantic import Field

from agents.messages import post
from agents.models import Role, Turn
from agents.tools.gateway import Tool
from meetings.chat.sending import how_to_resume, how_to_stop
from meetings.core import controls, lifecycle, status
from meetings.core.room_session import chat_session
from meetings.models import Bot, State
from meetings.text.commands import MAX_PAUSE, Command
from willow.errors import Conflict
from willow.outbox.transactions import atomic
from willow.validation import Input

# After an objection, how long the agent stays so that someone can still opt out.
GRACE = timedelta(minutes=1)
# Stored reasons have it after the name, and a privacy request finds the name by it.
OPTED_OUT = " opted out in the meeting chat, so the agent left and everything it heard was erased."


def obey(bot: Bot, sender: str, command: Command, missed_at: datetime | None = None) -> None:
    """`missed_at` is when it was written, if the bot has gone on recording since."""
    meeting = bot.meeting
    if command.name == "opt out":
        reason = sender + OPTED_OUT
        lifecycle.erase(meeting, reason, farewell="Understood. I'm leaving, and erasing everything from this call.")
        lifecycle.tell(lifecycle.standing_requests(meeting), reason)
        return
    if command.name == "explain":
        _say(bot, how_to_stop(bot))
        return
    if missed_at:
        until = min(missed_at + command.length, timezone.now()) if command.length else timezone.now()
        bot.disregard(missed_at, until if command.name == "pause" else None)
    if command.name == "leave":
        lifecycle.stop(meeting, f"{sender} asked it to in the meeting chat.", farewell="Leaving now, as asked.")
    elif command.name == "objection":
        _heed_objection(bot, sender)
    elif meeting.state == State.LIVE and not command.length:
        _pause_until_resumed(bot)
    elif meeting.state == State.LIVE and command.length:
        left = command.length - (timezone.now() - missed_at) if missed_at else command.length
        if left > timedelta(0):
            controls.set_pause(meeting, left)


def _pause_until_resumed(bot: Bot) -> None:
    meeting, is_news = bot.meeting, not (bot.meeting.awaits_resuming or bot.leave_at)
    controls.set_pause(meeting, MAX_PAUSE, awaits_resuming=True)
    if is_news:
        text = status.describe(meeting, meeting.bringer)
        lifecycle.tell(lifecycle.bringers_requests(meeting), text, buttons=status.buttons(meeting))
        if bot.paused_at:  # otherwise the room is told once the provider has paused
            _say(bot, how_to_resume(bot))


def _heed_objection(bot: Bot, sender: str) -> None:
    """The provider is not told to pause, since the chat would then go unread, and with it an `opt out`."""
    meeting, reason = bot.meeting, f"{sender} objected to the recording in the meeting chat."
    if meeting.state != State.LIVE or not bot.wanted:
        lifecycle.stop(meeting, reason)
    elif not bot.leave_at:
        bot.stop_hearing()
        bot.set(leave_at=timezone.now() + GRACE)
        meeting.reason, meeting.paused_until = reason, None
        meeting.save(update_fields=["reason", "paused_until"])
        lifecycle.show_status(meeting)
        bot.wake()
        erasing = f"To erase what I heard before, write @{bot.name} opt out."
        _say(bot, f"Understood. I've stopped recording, and I'll leave in a minute. {erasing}")


def _say(bot: Bot, text: str) -> None:
    if bot.wanted and bot.meeting.state == State.LIVE:
        post(chat_session(bot), bot.meeting.bringer, text, role=Role.AGENT)


class Leaving(Input):
    objected: bool = Field(False, description="True if they mind being recorded, and did not simply ask you to go")


class Pausing(Input):
    minutes: int | None = Field(5, ge=1, le=60, description="Null for longer, or until some time or event")


def _obey_for(turn: Turn, command: Command) -> None:
    with atomic():
        meeting = lifecycle.lock(turn.subject)
        bot = next((each for each in lifecycle.bots_of(meeting) if each.chat_session_id == turn.session_id), None)
        if not bot or meeting.state != State.LIVE:
            raise Conflict("You are no longer in the call.")
        bot.disregard(turn.created_at, timezone.now())  # it was said after they asked, while the model was thinking
        obey(bot, turn.author_name, command)


def _leave(turn: Turn, arguments: Leaving) -> str:
    _obey_for(turn, Command("objection" if arguments.objected else "leave"))
    return "Recording has stopped, and the room has been told that you are leaving. Say no more."


def _pause(turn: Turn, arguments: Pausing) -> str:
    _obey_for(turn, Command("pause", timedelta(minutes=arguments.minutes) if arguments.minutes else None))
    return "Recording is paused, and the room is being told. Say no more."


IN_THE_ROOM = ("meeting_chat",)
TOOLS = (
    Tool("leave_call", "Stop recording and leave this call. It erases nothing.", Leaving, _leave, IN_THE_ROOM),
    Tool("pause_recording", "Stop recording this call for some minutes.", Pausing, _pause, IN_THE_ROOM),
)
