"""While Willow can store nothing it cannot obey a room, so it takes the bot out, which needs no write.

The provider sends the event again, and an `opt out` is also in its record of the chat, which is read afterwards.
"""

import logging
import time

from meetings.models import Bot, Stage
from meetings.providers.base import BotEvent, Chat, ProviderDown, ProviderRefused, providers
from willow.net.web_threads import Busy

# For all but chat, which may be a request to stop. A provider gives up its live feed after a minute.
PATIENCE_SECONDS = 30
FAREWELL = "I can't store anything just now, or act on what you write, so I'm leaving."

log = logging.getLogger(__name__)

_refused_since: dict[str, float] = {}
_told: set[str] = set()


def on_stored(event: BotEvent) -> None:
    _refused_since.pop(event.remote_id, None)


def on_refused(event: BotEvent) -> None:
    since = _refused_since.setdefault(event.remote_id, time.monotonic())
    if not isinstance(event.what, Chat) and time.monotonic() < since + PATIENCE_SECONDS:
        return
    bots = Bot.objects.select_related("meeting").filter(remote_id=event.remote_id, stage__lt=Stage.ENDED)
    if not (bot := bots.first()):
        return
    provider = providers[bot.meeting.provider]
    try:
        try:
            if bot.remote_id not in _told:
                _told.add(bot.remote_id)
                provider.say(bot, FAREWELL)
        finally:
            if provider.withdraw(bot):
                log.error("Bot %s was taken out of its call, because nothing can be stored", bot.pk)
    except (ProviderDown, ProviderRefused, Busy) as why:
        log.warning("The provider did not do all that bot %s was told: %s", bot.pk, why)
