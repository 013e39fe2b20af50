"""Notices when no web process was answering, since senders give up on webhooks after a while."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.dispatch import Signal
from django.utils import timezone

from willow.models import Mark
from willow.outbox.transactions import atomic

BEAT = timedelta(seconds=5)
# A clock that nobody sets. Unlike `time.monotonic`, it runs on while the machine sleeps.
STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


# Sent with `length`, a timedelta that overstates the outage by at most one beat.
ended = Signal()


@dataclass(frozen=True)
class Beat:
    at: datetime
    steady_seconds: float


def beat(mine: Beat | None = None) -> Beat:
    """`mine` is this process's last. The time of day can step, so it judges alone only at the start."""
    with atomic():
        last = Mark.objects.select_for_update().filter(name="web").first()
        now = Beat(timezone.now(), time.clock_gettime(STEADY))
        Mark.objects.update_or_create(name="web", defaults={"at": now.at})
        length = now.at - last.at if last else timedelta()
        if last and mine:
            since_mine = timedelta(seconds=now.steady_seconds - mine.steady_seconds)
            length = since_mine if last.at == mine.at else min(since_mine, length)
        if length > 2 * BEAT:
            ended.send(None, length=length)
    return now


def watcher() -> Callable[[], None]:
    """Beats once, and returns what goes on beating."""
    mine = beat()

    def beat_again() -> None:
        nonlocal mine
        mine = beat(mine)

    return beat_again
