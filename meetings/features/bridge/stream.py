"""A bridge's stream. Its key and its member's rights are checked before every sending, and every few seconds."""

import asyncio
import logging
from collections.abc import Sequence
from functools import cache
from typing import Self
from uuid import UUID

import orjson
from django.db import DatabaseError
from django.utils import timezone
from websockets import CloseCode

from meetings.core import access
from meetings.features.bridge import attaching, feed
from meetings.features.bridge.models import Attachment
from meetings.features.watching.reading import by_id
from meetings.features.watching.tail import Change
from meetings.features.watching.watchers import Parcel, Watcher
from meetings.models import Meeting
from meetings.text.mentions import bare_name
from willow.live.listener import BadToken, off_the_loop
from willow.orgs.keys import find_key

BAD_KEY = "That API key is not valid, or no longer is."

# All that `require_attach` goes by, a pause and the requests. It is asked again whenever any of this changes.
# The third column says that the provider may yet give lines of a call that has ended.
MEETINGS = """
SELECT meeting.id, state,
       state = 'ended' AND EXISTS (SELECT 1 FROM meetings_bot WHERE meeting_id = meeting.id
                                   AND collection IN ('awaited', 'transcript')
                                   AND (orders = 'attend' OR recording_since IS NOT NULL)),
       paused_until, bringer_id, member.is_active, agent.access, agent.owner_id,
       EXISTS (SELECT 1 FROM agents_agent_members WHERE agent_id = agent.id AND member_id = member.id),
       (SELECT sum(id) FROM bridge_bridgerequest WHERE meeting_id = meeting.id)
FROM meetings_meeting AS meeting
JOIN orgs_member AS member ON member.id = bringer_id JOIN agents_agent AS agent ON agent.id = meeting.agent_id
WHERE meeting.id IN ({ids})
"""
KEYS = "SELECT id FROM orgs_apikey WHERE id IN ({ids})"

log = logging.getLogger(__name__)

_attached: set[int] = set()


class Bridge(Watcher):
    """It begins at the start of the meeting. A client that comes back skips what it has had."""

    sweep_seconds = 5
    gathering_seconds = 0.1

    def __init__(self, subject: UUID, token: str, query: dict[str, str]) -> None:
        if not (key := find_key(token)):
            raise BadToken(BAD_KEY)
        self.key, self.meeting_id, self.meeting = key, subject, access.find_meeting(key.member, subject)
        attaching.require_attach(key.member, self.meeting)
        self.offered: set[int] = set()

    async def converse(self) -> None:
        attachment = await off_the_loop(attaching.attach, self.key.member, self.key.pk, self.meeting)
        _attached.add(attachment.pk)
        _keep_beating()
        try:
            await self.send({"type": "ready", "transport": "websocket", "over": self.meeting.state not in Meeting.OPEN})
            await self.watch()
        finally:
            _attached.remove(attachment.pk)
            await off_the_loop(attachment.delete)

    @classmethod
    def standings(cls, watchers: Sequence[Self]) -> list[object]:
        meetings = by_id(MEETINGS, {each.meeting_id.hex for each in watchers})
        keys = by_id(KEYS, {each.key.pk.hex for each in watchers})
        return [each.key.pk.hex in keys and meetings.get(each.meeting_id.hex) for each in watchers]

    def reconsider(self) -> list[Parcel]:
        brought = Meeting.objects.filter(pk=self.meeting_id, bringer__api_keys=self.key.pk)
        if not (meeting := brought.select_related("agent", "bringer").defer("url").first()):
            raise BadToken(BAD_KEY)
        attaching.require_attach(meeting.bringer, meeting)
        if self._is_over:
            return [] if self._awaits_lines else [self._frame(feed.end(meeting)), CloseCode.NORMAL_CLOSURE]
        waiting = meeting.bridge_requests.filter(open=True, lapses_at__gt=timezone.now()).exclude(pk__in=self.offered)
        fresh = list(waiting.select_related("turn").order_by("pk"))
        self.offered.update(request.pk for request in fresh)
        return [self._frame(feed.request(request, meeting)) for request in fresh]

    def render(self, change: Change) -> list[Parcel]:
        if change.gone and change.lines and self._is_over:
            # The final transcript has put words in new lines. Only a client that starts again can tell which it has.
            return [CloseCode.GOING_AWAY]
        own_name = bare_name(self.key.member.display_name)
        return [self._frame(feed.segment(line, own_name)) for line in change.lines]

    @property
    def _is_over(self) -> bool:
        """As the standing has it: the lines were read after that, and the end must not overtake any."""
        return isinstance(self.standing, tuple) and self.standing[0] not in Meeting.OPEN

    @property
    def _awaits_lines(self) -> bool:
        return isinstance(self.standing, tuple) and bool(self.standing[1])

    def _frame(self, event: feed.Event) -> bytes:
        return orjson.dumps({**event, "meeting_id": self.meeting_id})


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
