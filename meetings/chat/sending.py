"""What the agent writes in the room. A chat message has no id to look for, so one is never sent twice."""

import logging
import re
from datetime import datetime, timedelta

from django.utils import timezone

from agents.messages import notify
from agents.models import Message, Session
from agents.triggers import Undeliverable
from meetings.core.eligibility import settings_of
from meetings.models import Bot, ChatLine, Stage
from meetings.providers.base import ProviderDown, ProviderRefused, providers
from meetings.text.chat import defuse, length, plain, shorten, split
from meetings.text.services import CHAT_LIMITS
from willow.outbox import rows
from willow.text import digest

# An answer later than this would only puzzle the room.
STALE = timedelta(minutes=5)
GONE = "It was no longer in the call."
MUTED = "It was muted."

log = logging.getLogger(__name__)


def bot_of(session: Session) -> Bot | None:
    return getattr(session, "bot", None)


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
    room_left = CHAT_LIMITS[meeting.service] - length(required) - 1
    opening = plain(settings_of(meeting.agent).notice) or "Hello!"
    return defuse(f"{shorten(opening, room_left)} {required}" if room_left > 10 else required)


def notice_for_latecomers(bot: Bot) -> str:
    return defuse(f"For those who have just come: I'm an AI, and I'm recording this call for notes. {how_to_stop(bot)}")


def how_to_resume(bot: Bot) -> str:
    return (
        "I can't time that pause, so I won't start recording again by myself. I'm paused until "
        f"{shorten(bot.meeting.bringer.display_name, 80)} resumes me in Willow. After an hour I'll leave."
    )


def how_to_stop(bot: Bot) -> str:
    mention = f"@{shorten(bot.name, 100)}"
    return f"To stop me, write {mention} leave or pause. To erase everything from this call, write {mention} opt out."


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


def say_once(bot: Bot, key: str, text: str, to: str | None = None) -> bool:
    """False if it may not have gone out. Raises ProviderDown if it did not, and ProviderRefused if it cannot."""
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
    if not rows.insert_if_new(line):
        return True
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
        return False
    return True


def say_if_possible(bot: Bot, key: str, text: str) -> None:
    """For a courtesy that must not hold up leaving or pausing."""
    try:
        say_once(bot, key, text)
    except (ProviderDown, ProviderRefused) as error:
        log.warning("Bot %s did not post a message: %s", bot.pk, error)


def deliver(message: Message) -> None:
    bot = bot_of(message.session)
    if not bot or not bot.wanted or bot.stage == Stage.ENDED:
        raise Undeliverable(GONE)
    if bot.meeting.muted and message.turn_id:
        rows.update(message, replaced=True)  # or later turns would take it for something that the room was told
        raise Undeliverable(MUTED)
    if timezone.now() - message.created_at > STALE:
        raise Undeliverable("The provider could not be reached for five minutes.")
    parts = split(plain(message.text), CHAT_LIMITS[bot.meeting.service])
    try:
        if not all([say_once(bot, f"{message.pk}:{number}", part) for number, part in enumerate(parts)]):  # noqa: C419
            raise Undeliverable("The provider did not confirm it, so it may be missing.")
    except ProviderRefused as why:
        raise Undeliverable(str(why)) from None


def report_undelivered(message: Message, failure: str) -> None:
    """Tells the bringer, unless it was only a courtesy, or an answer that the agent's leaving or muting overtook."""
    bot = Bot.objects.select_related("meeting").filter(chat_session=message.session_id).first()
    if (
        bot
        and message.kind != "status"
        and not bot.meeting.erased
        and not (failure in (GONE, MUTED) and message.turn_id)
    ):
        text = f"{bot.name} could not post this in the meeting chat. {failure}\n\n{shorten(message.text, 1000)}"
        notify(message.member, message.session.agent, text, subject=str(bot.meeting_id), confidential=True)
