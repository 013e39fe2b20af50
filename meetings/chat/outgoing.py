"""What the agent writes in the room. A chat message has no id to look for, so one is never sent twice."""

import logging
import re
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Message
from agents.triggers import Undeliverable
from meetings.chat.text import defuse, length, plain, shorten, split
from meetings.eligibility import settings_of
from meetings.models import Bot, ChatLine, Stage
from meetings.providers.base import ProviderDown, ProviderRefused, providers
from meetings.services import CHAT_LIMITS
from willow import rows
from willow.outbox.leases import atomic
from willow.text import digest

# An answer later than this would only puzzle the room.
STALE = timedelta(minutes=5)

log = logging.getLogger(__name__)


@rows.prepared
def _bot_of(session_id: UUID) -> QuerySet[Bot]:
    return Bot.objects.select_related("meeting").defer("meeting__url").filter(chat_session_id=session_id)


def gist(*parts: str) -> str:
    """The same for texts that differ only in case, spacing or punctuation."""
    return digest(*(re.sub(r"[^\w<>=+*/-]", "", part.casefold()) for part in parts))


def notice(bot: Bot) -> str:
    """What the room is told on joining. The trigger's own wording opens it, and cannot replace it."""
    meeting, mention = bot.meeting, f"@{shorten(bot.name, 100)}"
    required = (
        f"I'm an AI, brought by {shorten(meeting.bringer.display_name, 80)}, and I'm recording this call for notes. "
        f"Ask me anything with {mention}. To stop me, write {mention} leave, pause, or opt out (which erases it all)."
    )
    room_left = CHAT_LIMITS[meeting.platform] - length(required) - 1
    opening = plain(settings_of(meeting.agent).notice) or "Hello!"
    return defuse(f"{shorten(opening, room_left)} {required}" if room_left > 10 else required)


def record_notice(bot: Bot, at: datetime) -> None:
    """The provider posts it as the bot gets in."""
    ChatLine.objects.create(
        meeting=bot.meeting,
        fingerprint=digest("notice", bot.pk),
        sender=bot.name,
        text=bot.notice,
        at=at,
        from_agent=True,
        gist=gist(bot.notice),
    )


def say_once(bot: Bot, key: str, text: str, to: str | None = None) -> None:
    """Raises ProviderDown only when the message certainly did not go out, and ProviderRefused when it cannot."""
    line = ChatLine(
        meeting_id=bot.meeting_id,
        fingerprint=digest("said", bot.pk, key),
        sender=bot.name,
        text=text,
        at=timezone.now(),
        private=to is not None,
        from_agent=True,
        gist=gist(text),
    )
    # Recorded first, so that neither a crash nor its own echo can make the agent say it again.
    with atomic():
        if not rows.insert_if_new(line):
            return
    try:
        providers[bot.meeting.provider].say(bot, text, to)
    except ProviderRefused:
        line.delete()
        raise
    except ProviderDown as error:
        if error.did_nothing:
            line.delete()
            raise
        log.warning("Bot %s may not have posted a message: %s", bot.pk, error)


def say_if_possible(bot: Bot, key: str, text: str) -> None:
    """For a courtesy that must not hold up leaving or pausing."""
    try:
        say_once(bot, key, text)
    except (ProviderDown, ProviderRefused) as error:
        log.warning("Bot %s did not post a message: %s", bot.pk, error)


def deliver(message: Message) -> None:
    bot = _bot_of.first(message.session_id)
    if not bot or not bot.wanted or bot.stage == Stage.ENDED or timezone.now() - message.created_at > STALE:
        raise Undeliverable("The moment has passed.")
    try:
        for number, part in enumerate(split(plain(message.text), CHAT_LIMITS[bot.meeting.platform])):
            say_once(bot, f"{message.pk}:{number}", part)
    except ProviderRefused as why:
        raise Undeliverable(str(why)) from None
