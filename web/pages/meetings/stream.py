"""An open page's stream. The member's session and right to read are checked before every sending, and each second."""

from collections import Counter
from collections.abc import Sequence
from typing import Self
from uuid import UUID

import orjson

from meetings.features.watching import news
from meetings.features.watching.tail import Change
from meetings.features.watching.watchers import Parcel, Watcher
from web.pages.meetings import changes
from web.pages.meetings.transcript import as_html
from willow.errors import Conflict, Forbidden
from willow.live.listener import BadToken, off_the_loop
from willow.text import digest

MAX_PER_MEMBER = 500
CHANGED = orjson.dumps({"type": "changed"})

_open: Counter[str] = Counter()


class Page(Watcher):
    sweep_seconds = 1
    gathering_seconds = 1

    def __init__(self, subject: UUID, token: str, query: dict[str, str]) -> None:
        if not (ticket := changes.Ticket.opened(token)) or ticket.viewer.meeting != subject.hex:
            raise BadToken("That ticket is not valid, or no longer is.")
        after = query.get("after", "")[:18]
        self.meeting_id, self.ticket, self.shown = subject, ticket, ticket.shown
        self.after = int(after) if after.isdecimal() else 0

    async def converse(self) -> None:
        member = self.ticket.viewer.member
        if _open[member] >= MAX_PER_MEMBER:
            raise Conflict(f"You have {MAX_PER_MEMBER} live pages open, which is the limit.")
        _open[member] += 1
        try:
            await off_the_loop(news.follow, self.meeting_id)
            await self.watch()
        finally:
            _open[member] -= 1

    @classmethod
    def standings(cls, watchers: Sequence[Self]) -> list[object]:
        return list(changes.standings([each.ticket.viewer for each in watchers]))

    def reconsider(self) -> list[Parcel]:
        if not isinstance(self.standing, changes.Standing) or digest(self.standing.password) != self.ticket.password:
            raise Forbidden("You may no longer read this meeting.")
        before, self.shown = self.shown, digest(*self.standing.shown)
        return [CHANGED] if self.shown != before else []

    def render(self, change: Change) -> list[Parcel]:
        last = max((line.id for line in change.lines), default=0)
        return [orjson.dumps({"type": "lines", "html": as_html(change.lines), "last": last, "gone": change.gone})]
