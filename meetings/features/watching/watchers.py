"""One thread looks at the database for all of a process's watchers of one kind.

A line is read and rendered once, however many get it. A quiet meeting costs one row in each sweep.
"""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Self
from uuid import UUID

from websockets import CloseCode

from meetings.features.watching import news
from meetings.features.watching.tail import Change, Tail
from willow.database.connection import release_connection, select
from willow.live import nudges
from willow.live.listener import Peer

# With so many meetings watched, news waits its longest, so that a look serves several.
CROWD = 200
UNSEEN = object()

# A message, or the end of the connection: as an error, or with that code.
Parcel = bytes | Exception | CloseCode

log = logging.getLogger(__name__)


class Watcher(Peer):
    # How often everyone's standing is read, and lines whose nudge was lost are found.
    sweep_seconds: ClassVar[float]
    gathering_seconds: ClassVar[float]

    meeting_id: UUID
    after = 0  # it has the lines up to this id already
    standing: object = UNSEEN
    gone = False

    @classmethod
    def standings(cls, watchers: Sequence[Self]) -> list[object]:
        """For each, a value that changes with its right to watch, and with anything else that it must hear of."""
        raise NotImplementedError

    def reconsider(self) -> list[Parcel]:
        """Its standing is new. Returns what follows any lines, or raises a Refusal, and it then gets none."""
        raise NotImplementedError

    def render(self, change: Change) -> list[Parcel]:
        """The same for all who watch its meeting."""
        raise NotImplementedError

    async def watch(self) -> None:
        self.parcels: asyncio.Queue[Parcel] = asyncio.Queue()
        closed = asyncio.create_task(self.connection.wait_closed())
        closed.add_done_callback(lambda _: self.parcels.put_nowait(CloseCode.NORMAL_CLOSURE))
        if (kind := type(self)) not in _audiences:
            _audiences[kind] = Audience(kind)
        _audiences[kind].admit(self)
        try:
            while isinstance(parcel := await self.parcels.get(), bytes):
                await self.connection.send(parcel, text=True)
        finally:
            self.gone = True
        if isinstance(parcel, Exception):
            raise parcel
        await self.connection.close(parcel)


class WatchedMeeting:
    """Those who watch one meeting."""

    def __init__(self, meeting_id: UUID) -> None:
        self.tail = Tail(meeting_id)
        self.watchers: list[Watcher] = []

    def serve(self, change: Change, standings: dict[Watcher, object]) -> dict[Watcher, list[Parcel]]:
        """`change` was read before `standings`, so that a right lost before a line was said is seen to be lost."""
        changes = [change]
        if any(each.standing != standings[each] for each in self.watchers):
            changes.append(self.tail.advance())  # a call's last line may have come between the two
        post: dict[Watcher, list[Parcel]] = {}
        rendered = None
        for watcher in self.watchers:
            before, watcher.standing = watcher.standing, standings[watcher]
            try:
                rest = watcher.reconsider() if watcher.standing != before else []
            except Exception as error:  # it ends this connection, and no other
                post[watcher], watcher.gone = [error], True
                continue
            if before is UNSEEN:
                post[watcher] = watcher.render(Change(self.tail.so_far(watcher.after))) + rest
                continue
            if rendered is None:
                rendered = [parcel for each in changes if each.lines or each.gone for parcel in watcher.render(each)]
            post[watcher] = rendered + rest
        return post


class Audience:
    def __init__(self, kind: type[Watcher]) -> None:
        self.kind, self.loop = kind, asyncio.get_running_loop()
        # Other threads touch only these three.
        self.arriving: deque[Watcher] = deque()
        self.nudged: deque[UUID] = deque()
        self.woken = threading.Event()
        self.rooms: dict[UUID, WatchedMeeting] = {}
        self.unwatch: dict[UUID, nudges.Unwatch] = {}
        self.last_line: int | None = None
        threading.Thread(target=self._run, name="willow-audience", daemon=True).start()

    def admit(self, watcher: Watcher) -> None:
        self.arriving.append(watcher)
        self.woken.set()

    def _nudge(self, meeting_id: UUID) -> None:
        self.nudged.append(meeting_id)
        self.woken.set()

    def _run(self) -> None:
        sweep_at = 0.0
        while True:
            self.woken.wait(sweep_at - time.monotonic() if self.rooms else None)
            self.woken.clear()
            arrived = [self.arriving.popleft() for _ in range(len(self.arriving))]
            if sweeping := time.monotonic() >= sweep_at:
                sweep_at = time.monotonic() + self.kind.sweep_seconds
            try:
                post = self._look(arrived, sweeping)
                release_connection()
            except Exception:
                log.exception("Could not look at watched meetings")
                post = self._dismiss_all(arrived)
            if post := {watcher: parcels for watcher, parcels in post.items() if parcels}:
                self.loop.call_soon_threadsafe(_hand_over, post)
            time.sleep(self.kind.gathering_seconds * min(len(self.rooms) / CROWD, 1))

    def _look(self, arrived: list[Watcher], sweeping: bool) -> dict[Watcher, list[Parcel]]:
        stirred = {self.nudged.popleft() for _ in range(len(self.nudged))}
        for watcher in arrived:
            self._room(watcher.meeting_id).watchers.append(watcher)
            stirred.add(watcher.meeting_id)
        due = self._occupied(set(self.rooms) if sweeping else stirred & self.rooms.keys())
        if not due:
            return {}
        if sweeping:
            stirred |= self._with_unread_lines()
        changes = {each: self.rooms[each].tail.advance() for each in stirred & due.keys()}
        watchers = [watcher for room in due.values() for watcher in room.watchers]
        standings = dict(zip(watchers, self.kind.standings(watchers), strict=True))
        post: dict[Watcher, list[Parcel]] = {}
        for meeting_id, room in due.items():
            post |= room.serve(changes.get(meeting_id) or Change(), standings)
        return post

    def _room(self, meeting_id: UUID) -> WatchedMeeting:
        if meeting_id not in self.rooms:
            if self.last_line is None:
                self.last_line = select("SELECT max(id) FROM meetings_line")[0][0] or 0
            self.unwatch[meeting_id] = nudges.watch(news.topic(meeting_id), partial(self._nudge, meeting_id))
            self.rooms[meeting_id] = WatchedMeeting(meeting_id)
        return self.rooms[meeting_id]

    def _occupied(self, meeting_ids: set[UUID]) -> dict[UUID, WatchedMeeting]:
        """Closes those that everyone has left."""
        occupied = {}
        for meeting_id in meeting_ids:
            room = self.rooms[meeting_id]
            room.watchers = [watcher for watcher in room.watchers if not watcher.gone]
            if room.watchers:
                occupied[meeting_id] = room
            else:
                self._close(meeting_id)
        return occupied

    def _close(self, meeting_id: UUID) -> None:
        self.unwatch.pop(meeting_id)()
        self.rooms.pop(meeting_id, None)
        if not self.rooms:
            self.last_line = None

    def _with_unread_lines(self) -> set[UUID]:
        """By the primary key, so its cost does not grow with the length of the meetings."""
        # The `||` keeps SQLite from walking all of an index that begins with the meeting.
        sql = "SELECT CAST(meeting_id AS text) || '', max(id) FROM meetings_line WHERE id > %s GROUP BY 1"
        latest = {UUID(meeting_id): line_id for meeting_id, line_id in select(sql, [self.last_line])}
        self.last_line = max(latest.values(), default=self.last_line)
        return {
            each for each in latest.keys() & self.rooms.keys() if latest[each] not in self.rooms[each].tail.finishes
        }

    def _dismiss_all(self, arrived: list[Watcher]) -> dict[Watcher, list[Parcel]]:
        """Nobody's right could be checked, and lines may have been read for nothing. Clients come back and catch up."""
        watchers = [*arrived, *(watcher for room in self.rooms.values() for watcher in room.watchers)]
        for meeting_id in list(self.unwatch):
            self._close(meeting_id)
        release_connection()
        return {watcher: [CloseCode.INTERNAL_ERROR] for watcher in watchers}


def _hand_over(post: dict[Watcher, list[Parcel]]) -> None:
    for watcher, parcels in post.items():
        for parcel in parcels:
            watcher.parcels.put_nowait(parcel)


_audiences: dict[type[Watcher], Audience] = {}
