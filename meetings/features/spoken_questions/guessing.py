"""Begins an answer during the silence that will show whether its question is over.

Until then the turn is a guess: it calls no tool, and nothing of it reaches the room. If more words come, it is deleted.
Whoever changes a guess holds the meeting's lock.
"""

from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.dispatch import Signal

from agents.models import Turn
from agents.platforms.willow.platform import WillowAgents
from agents.turns import wake
from meetings.chat import receiving
from meetings.features.spoken_questions.models import Listening
from meetings.models import Bot, ChatLine, Line
from meetings.providers.base import Chat
from willow.database.connection import select
from willow.database.loading import load
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import digest

# For one question. Each costs a prompt, and a question that comes word by word could end at many of them.
MAX_GUESSES = 6

# Sent with `meeting_id`, inside the transaction, when a guess turns out right.
confirmed = Signal()


def is_possible(bot: Bot) -> bool:
    """Any other platform would remember half a question, and might act on it with tools of its own."""
    meeting = bot.meeting
    attends = bot.wanted and not (meeting.muted or meeting.paused_until or bot.leave_at)
    return attends and meeting.agent.platform == WillowAgents.name


def current(meeting_id: UUID) -> dict[str, Any]:
    """In SQL, since a turn that waits reads it many times a second."""
    found = select("SELECT CAST(guess AS text) FROM aloud_listening WHERE meeting_id = %s", [meeting_id])
    return orjson.loads(found[0][0]) if found else {}


def begin(listening: Listening, bot: Bot, first: Line, chat: Chat) -> None:
    """One at a time: a second person who asks in the same second waits."""
    before = listening.guess
    tries = before["tries"] if before.get("line") == first.pk else 0
    if "turn" in before or tries >= MAX_GUESSES:
        return
    turns = Turn.objects.filter(subject=str(bot.meeting_id)).order_by("pk").values_list("pk", flat=True)
    with atomic():
        latest = turns.last()
        receiving.receive(bot, chat, f"line {first.pk}", aloud=True)
        if (turn := turns.last()) == latest:  # it was refused, which can wait until it is whole
            transaction.set_rollback(True)
            return
        asked = bot.meeting.chat.filter(from_agent=False).order_by("pk").values_list("pk", flat=True).last()
        guess = {"bot": str(bot.pk), "line": first.pk, "tries": tries + 1, "words": digest(chat.text)}
        rows.update(listening, guess=guess | {"turn": turn, "chat_line": asked})


def review(listening: Listening, line_id: int, chat: Chat | None) -> bool:
    """Whether there is a guess at that line's question which is right so far. A wrong one is deleted."""
    guess = listening.guess
    if guess.get("line") != line_id or "turn" not in guess:
        return False
    if chat and digest(chat.text) == guess["words"]:
        return True
    ChatLine.objects.filter(pk=guess["chat_line"]).delete()
    for turn in load(Turn, "it.id = %s", [guess["turn"]], ("member",)):
        wake(turn)
        turn.delete()
    rows.update(listening, guess={"line": line_id, "tries": guess["tries"]})
    return False


def confirm(listening: Listening) -> None:
    rows.update(listening, guess={})
    confirmed.send(None, meeting_id=listening.meeting_id)
