"""Tells standing connections, in whichever process, to look at their rows again.

A nudge carries nothing but a topic, and may be lost. Whoever waits for one also looks now and then without it.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction

if TYPE_CHECKING:
    from redis import Redis

type Unwatch = Callable[[], None]

log = logging.getLogger(__name__)

_watchers: dict[str, set[Callable[[], object]]] = {}
_changing = threading.Lock()


def nudge(topic: str) -> None:
    """Sent when the transaction commits."""
    transaction.on_commit(partial(_publish if settings.REDIS_URL else _deliver, topic))


def watch(topic: str, wake: Callable[[], object]) -> Unwatch:
    """`wake` is called on any thread, and must not block."""

    def unwatch() -> None:
        with _changing:
            _watchers[topic].remove(wake)
            if not _watchers[topic]:
                del _watchers[topic]

    with _changing:
        _watchers.setdefault(topic, set()).add(wake)
    return unwatch


def _deliver(topic: str) -> None:
    for wake in list(_watchers.get(topic, ())):
        wake()


@cache
def _redis() -> Redis:
    from redis import Redis

    return Redis.from_url(settings.REDIS_URL, socket_connect_timeout=2, socket_timeout=2, health_check_interval=30)


def _channel() -> str:
    return f"{settings.REDIS_PREFIX}nudges"


def _publish(topic: str) -> None:
    from redis import RedisError

    try:
        _redis().publish(_channel(), topic)
    except RedisError:
        log.warning("Redis is unreachable; standing connections will catch up by themselves")


def subscribe() -> None:
    """Passes on the nudges of other processes, from now on."""
    from redis import RedisError

    tried = threading.Event()

    def relay() -> None:
        while True:
            try:
                with _redis().pubsub(ignore_subscribe_messages=True) as subscription:
                    subscription.subscribe(_channel())
                    tried.set()
                    while True:
                        if message := subscription.get_message(timeout=30):
                            _deliver(message["data"].decode())
            except RedisError:
                tried.set()
                time.sleep(1)

    threading.Thread(target=relay, name="willow-nudges", daemon=True).start()
    tried.wait()
