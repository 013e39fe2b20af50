"""The Celery app. Celery only wakes and runs work: what is owed is kept in the outbox."""

import sys
import threading
from typing import Any, NamedTuple
from uuid import uuid4

from celery import Celery
from celery.app.amqp import AMQP
from django.conf import settings
from kombu.transport import memory


class Queue(NamedTuple):
    threads: int  # started as needed; nearly all of them wait on the network
    lane: str


# Each queue has its own worker and threads, so that an answer to the room never waits behind a summary.
QUEUES = {
    "chat": Queue(threads=1280, lane="chat"),
    "turns": Queue(threads=640, lane="turns"),
    "mail": Queue(threads=32, lane="mail"),  # anyone can send a flood of it
    "endings": Queue(threads=64, lane="transcripts"),  # each may hold a whole download
    "summaries": Queue(threads=640, lane="transcripts"),
    "default": Queue(threads=128, lane="default"),
}
# How many of a lane's threads may be at work at once. A second pass over a whole transcript would end no sooner, and
# an answer would wait for it too whenever it needed the interpreter back.
LANES = {"chat": 3, "turns": 2, "mail": 2, "transcripts": 1, "default": 2}


class _WakingChannel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # A worker serves one queue, so it can sleep on it instead of polling.
        return self._queue_for(queue).get(timeout=1)


class InProcessTransport(memory.Transport):
    Channel = _WakingChannel
    polling_interval = None


_worker = threading.local()


class OneQueueEach(AMQP):
    """Celery keeps the choice of queues on the app, so after a reconnect every worker here would serve the same one."""

    def TaskConsumer(self, channel: Any, queues: Any = None, accept: Any = None, **options: Any) -> Any:
        return super().TaskConsumer(channel, [self.queues[_worker.queue]], accept, **options)


# Django's fixup would reconnect to the database around every task.
app = Celery("willow", fixups=[], amqp=OneQueueEach)
app.set_default()  # pool threads look their tasks up here
app.conf.update(
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_pool_limit=32,
    task_ignore_result=True,
    worker_disable_rate_limits=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=0,
)


def use_broker(redis_url: str) -> None:
    app.conf.update(
        broker_url=redis_url or "memory://localhost",
        broker_transport=None if redis_url else f"{__name__}:InProcessTransport",
        broker_transport_options={
            "ack_emulation": False,
            "global_keyprefix": settings.REDIS_PREFIX,
            "max_retries": 0,  # of a sender, which holds a database connection; the sweep makes up for it
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
        },
    )


use_broker(settings.REDIS_URL)


def send(task: str, arguments: tuple[str, ...], queue: str) -> None:
    """`apply_async` for a plain call. It spends most of its time on routes, traces and options that no job has."""
    producer: Any
    with app.producer_pool.acquire(block=True) as producer, producer.connection._reraise_as_library_errors():
        headers = {"lang": "py", "task": task, "id": uuid4().hex}
        producer.publish((arguments, {}, None), routing_key=queue, exchange="", serializer="json", headers=headers)


def start_worker(queue: str) -> None:
    """Runs a worker for one queue on a thread of this process."""
    # A thread that wakes to answer waits this long for each busy one, and does so at every query. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    ready = threading.Event()
    worker = app.WorkController(
        hostname=f"{queue}@willow",
        pool_cls="threads",
        concurrency=QUEUES[queue].threads,
        use_eventloop=False,  # Celery's event loop is one per process, and there are several workers here
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        ready_callback=lambda _: ready.set(),
    )

    def serve() -> None:
        _worker.queue = queue
        worker.start()

    threading.Thread(target=serve, name=f"willow-{queue}", daemon=True).start()
    ready.wait()
