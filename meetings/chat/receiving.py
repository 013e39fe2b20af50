"""What the room writes. Nobody there is authenticated, and anybody there may stop the agent."""

import logging
from collections.abc import Iterable, Iterator
from datetime import timedelta

from django.db import DatabaseError
from django.db.models import Max
from django.utils import timezone

from agents.models import DeliveryState, Role, Turn, TurnState
from agents.turns import start_turn
from meetings.chat import questions
from meetings.chat.obeying import obey
from meetings.chat.sending import gist, say_once
from meetings.core.room_session import chat_session
from meetings.models import Bot, ChatLine, Meeting, Orders, State
from meetings.providers.base import Chat, ProviderRefused
from meetings.text.commands import STOPS, Command, read_command
from meetings.text.mentions import ChatText, bare_name, read_chat
from meetings.text.services import Service
from willow.database.connection import literals, select
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import digest

MAX_CHAT_CHARS = 32_000
# How long after a question in Teams another like it may be an edit.
EDITING = timedelta(minutes=5)
# A message whose webhook took longer than this may have been overtaken by speech.
LATE = timedelta(seconds=1)
ECHO = timedelta(seconds=30)
# A question whose webhook was lost is still answered if it is found within this time.
STILL_ASKED = timedelta(minutes=2)
IN_THE_ROOM = "JOIN meetings_meeting meeting ON meeting.id = it.meeting_id WHERE room = %s"
BOTS_THERE = f"FROM meetings_bot it {IN_THE_ROOM} AND state IN {literals(Meeting.ARRIVED)}"
SAID = f"FROM meetings_chatline it {IN_THE_ROOM} AND from_agent AND gist = %s"
ASK_IN_THE_OPEN = "I only answer in the open chat, so that everyone can see what I say. Please ask me there."

log = logging.getLogger(__name__)


def agents_in(room: str) -> list[str]:
    return [name for (name,) in select(f"SELECT it.name {BOTS_THERE}", [room])]


def _names_in(meeting: Meeting) -> Iterator[str]:
    """A generator, so that it asks the database only if a mention needs it."""
    yield from meeting.presence.values_list("name", flat=True).distinct()


def receive(bot: Bot, chat: Chat, delivery_id: str = "", *, missed: bool = False, aloud: bool = False) -> None:
    """The caller holds the meeting's lock. A `missed` message is from the provider's record.

    With `aloud`, its answer is to be spoken too.
    """
    meeting = bot.meeting
    reading = _read(bot, chat)
    question = reading.text if chat.private and reading.question is None else reading.question
    command = read_command(question) if question else None
    if chat.id:  # an edit counts again only if it turns the message into a question or a command
        fingerprint = digest(bot.pk, chat.id, question is None, command and command.name)
    else:
        fingerprint = digest(bot.pk, chat.sender_id, chat.at.timestamp() if chat.at else delivery_id, chat.text)
    if missed and not bot.deaf and not chat.id and command != Command("opt out"):
        return  # the live feed had it, perhaps under a rounder time

    at = chat.at or timezone.now()
    stopped = meeting.state == State.CANCELLED or bool(bot.paused_at and at >= bot.paused_at) or bot.was_stopped(at)
    line = ChatLine(meeting=meeting, fingerprint=fingerprint, at=at, private=chat.private or stopped)
    if not line.private:
        line.sender, line.text = chat.sender, reading.text
        line.gist = gist(chat.sender_id, chat.sender, question) if question is not None else ""
    ordinary = _store_if_ordinary(bot, chat, reading, line)
    if not ordinary and (_is_from_willow(bot, chat, reading, command) or not rows.insert_if_new(line)):
        return

    too_late = missed and not (chat.id and timezone.now() - line.at < STILL_ASKED)
    if command and not (too_late and command.name == "explain"):
        if not missed and command.name in STOPS and timezone.now() - at > LATE:
            bot.disregard(at, timezone.now())
        obey(bot, "Someone" if chat.private else chat.sender, command, at if missed else None)
    elif too_late or question is None or stopped or meeting.state != State.LIVE or not bot.wanted:
        return
    elif chat.private:
        answer_privately.enqueue(f"{bot.pk}:{line.pk}:{chat.sender_id}", owner=meeting.organization_id)
    elif not meeting.muted and not _is_an_edit(line, chat) and (ordinary or questions.admit(bot, chat.sender)):
        asked = question or "(They mentioned you and wrote nothing else.)"
        start_turn(
            chat_session(bot),
            "meeting_chat",
            meeting.bringer,
            asked,
            stranger=chat.sender,
            subject=str(meeting.pk),
            data={"gist": line.gist, "last_line": _last_line(meeting), **({"aloud": True} if aloud else {})},
        )


def _store_if_ordinary(bot: Bot, chat: Chat, reading: ChatText, line: ChatLine) -> bool:
    """Nearly always no other agent is there, no agent has said these words, and no limit is near."""
    if bare_name(chat.sender) == bare_name(bot.name):
        return False
    unusual = f"""EXISTS (SELECT 1 {BOTS_THERE} AND it.id <> %s) OR EXISTS (SELECT 1 {SAID})
                  OR (SELECT count(*) FROM {questions.ASKED}) >= %s"""
    room = bot.meeting.room
    return rows.insert_if_new(
        line, unusual, [room, bot.pk, room, gist(reading.text), bot.meeting_id, questions.least_limit()]
    )


def catch_up(bot: Bot, messages: Iterable[Chat]) -> None:
    """From the provider's record. One that cannot be read must not cost the others, nor the transcript."""
    for chat in messages:
        try:
            with atomic():
                if not bot.meeting.erased:
                    receive(bot, chat, missed=True)
        except DatabaseError:
            raise
        except Exception:
            log.exception("Bot %s has a chat message that could not be read", bot.pk)


def _is_an_edit(line: ChatLine, chat: Chat) -> bool:
    """Teams delivers an edit as a new message with no id. The very same words, after more talk, are asked anew."""
    meeting = line.meeting
    if meeting.service != Service.MICROSOFT_TEAMS or chat.id or not chat.at:
        return False
    alike = meeting.chat.filter(gist=line.gist, at__gte=line.at - EDITING).exclude(pk=line.pk)
    if not (earlier := alike.order_by("at").last()):
        return False
    turn = Turn.objects.filter(subject=str(meeting.pk), data__gist=line.gist).order_by("pk").last()
    if not turn or turn.created_at < earlier.at - EDITING or turn.state == TurnState.FAILED:
        return False
    if turn.state in Turn.OPEN:
        return True
    answered = turn.messages.filter(role=Role.AGENT, kind="text").exclude(delivery=DeliveryState.FAILED).exists()
    if not answered or turn.calls.filter(approval__state__in=("refused", "expired")).exists():
        return False
    return earlier.text != line.text or turn.data.get("last_line") == _last_line(meeting)


def _last_line(meeting: Meeting) -> int | None:
    is_teams = meeting.service == Service.MICROSOFT_TEAMS
    return meeting.lines.aggregate(last=Max("pk"))["last"] if is_teams else None


def _read(bot: Bot, chat: Chat) -> ChatText:
    meeting, text = bot.meeting, chat.text[:MAX_CHAT_CHARS]
    reading = read_chat(bot.name, meeting.service, text, _names_in(meeting))
    if reading.question is None and chat.untagged and meeting.service == Service.MICROSOFT_TEAMS:
        # Only a name that opens the message is taken for a mention; elsewhere it may be talk about the agent.
        return ChatText(reading.text, read_chat(bot.name, meeting.service, f"@{text}", _names_in(meeting)).question)
    return reading


def _is_from_willow(bot: Bot, chat: Chat, reading: ChatText, command: Command | None) -> bool:
    """Nothing in an event marks a bot's own message, nor that of another agent in the same room."""
    room, mention = bot.meeting.room, reading.question is not None
    namesake = bare_name(chat.sender) in map(bare_name, [bot.name, *(agents_in(room) if mention else ())])
    if namesake and (not command or command.name == "explain"):  # a person who shares an agent's name can still say no
        return True
    # A signed-in bot shows its account's name, so the text is all there is to go by. A command counts as an echo only
    # for a moment, or getting the agent to write one would stop the room from using it.
    since = min(chat.at or timezone.now(), timezone.now()) - (
        timedelta(days=1) if namesake or (mention and not command) else ECHO
    )
    return bool(select(f"SELECT 1 {SAID} AND at >= %s", [room, gist(reading.text), since]))


@job("meetings.answer_privately", queue="chat", max_pause=10)
def answer_privately(argument: str) -> None:
    bot_id, line_id, sender_id = argument.split(":", 2)
    if (
        bot := Bot.objects.select_related("meeting")
        .filter(pk=bot_id, orders=Orders.ATTEND, meeting__state=State.LIVE)
        .first()
    ):
        try:
            say_once(bot, f"private:{line_id}", ASK_IN_THE_OPEN, to=sender_id)
        except ProviderRefused:
            return  # the host does not allow direct messages
