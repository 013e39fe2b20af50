"""A bridge's stream. Its key and its member's rights are checked before every sending, and every few seconds."""

import asyncio
import logging
from functools import cache
from uuid import UUID

from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from meetings import access
from meetings.bridge import attaching
from meetings.bridge.feed import Event, Feed
from meetings.bridge.models import Attachment
from meetings.models import Meeting
from willow import rows
from willow.live.listener import BadToken, News, Peer, news_of, off_the_loop
from willow.orgs.keys import find_key

LOOK_SECONDS = 5
BAD_KEY = "That API key is not valid, or no longer is."

log = logging.getLogger(__name__)

_attached: set[int] = set()


@rows.prepared
def _standing(meeting_id: UUID, key_id: UUID) -> QuerySet[Meeting]:
    """Nothing, unless the key is still the bringer's."""
    meetings = Meeting.objects.filter(pk=meeting_id, bringer__api_keys__id=key_id).select_related("agent", "bringer")
    return meetings.only(
        *("state", "reason", "agent__name", "agent__organization", "agent__access", "agent__owner"),
        *("bringer__name", "bringer__email", "bringer__organization", "bringer__is_active"),
    )


class Bridge(Peer):
    def __init__(self, subject: UUID, token: str, query: dict[str, str]) -> None:
        if not (key := find_key(token)):
            raise BadToken(BAD_KEY)
        self.key, self.meeting, self.feed = key, access.find_meeting(key.member, subject), Feed()
        attaching.require_attach(key.member, self.meeting)

    async def converse(self) -> None:
        attachment = await off_the_loop(attaching.attach, self.key.member, self.key.pk, self.meeting)
        _attached.add(attachment.pk)
        _keep_beating()
        gone = asyncio.create_task(self.connection.wait_closed())
        try:
            with news_of(attaching.topic(self.meeting.pk)) as news:
                gone.add_done_callback(lambda _: news.set())
                await self.send({"type": "ready", "transport": "websocket"})
                await self._relay(news, gone)
        finally:
            _attached.remove(attachment.pk)
            await off_the_loop(attachment.delete)

    async def _relay(self, news: News, gone: asyncio.Task[None]) -> None:
        while not gone.done():
            for event in await off_the_loop(self._news):
                await self.send(event)
                if event["type"] == "end":
                    return
            await news.within(LOOK_SECONDS)

    def _news(self) -> list[Event]:
        if not (meeting := _standing.first(self.meeting.pk, self.key.pk)):
            raise BadToken(BAD_KEY)
        attaching.require_attach(meeting.bringer, meeting)
        return self.feed.news(meeting)


@cache
def _keep_beating() -> asyncio.Task[None]:
    """One write for all of this process's bridges."""

    def beat(ids: list[int]) -> None:
        try:
            Attachment.objects.filter(pk__in=ids).update(seen_at=timezone.now())
        except DatabaseError:
            log.exception("Could not record that bridges are attached")

    async def forever() -> None:
        while True:
            await asyncio.sleep(attaching.HEARTBEAT.seconds)
            if _attached:
                await off_the_loop(beat, list(_attached))

    return asyncio.create_task(forever())
