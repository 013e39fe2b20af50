"""Kombu's broker in memory, for `willow serve` without Redis. A worker waits for a message, where it would poll."""

from collections import defaultdict
from threading import Semaphore
from typing import Any, cast

from kombu.transport import memory

_messages: defaultdict[str, Semaphore] = defaultdict(lambda: Semaphore(0))


class Channel(memory.Channel):
    def basic_publish(self, message: Any, exchange: str, routing_key: str, **options: Any) -> None:
        super().basic_publish(message, exchange, routing_key, **options)
        _messages[routing_key].release()

    def basic_consume(self, queue: str, no_ack: bool, callback: Any, consumer_tag: Any, **options: Any) -> str:
        cast(Transport, self.connection).messages = _messages[queue]  # a worker here serves one queue
        return super().basic_consume(queue, no_ack, callback, consumer_tag, **options)


class Transport(memory.Transport):
    Channel = Channel
    messages: Semaphore

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:  # type: ignore[override]
        if not self.messages.acquire(timeout=timeout):
            raise TimeoutError
        super().drain_events(connection, timeout)
