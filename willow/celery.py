"""The Celery app. Celery only wakes and runs work: what is owed is kept in the outbox.

`celery -A willow worker` runs it as any other. `willow serve` runs a worker for each queue inside its own process.
"""

import os
import sys
import threading
import uuid
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.conf import settings
from kombu.exceptions import OperationalError

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "willow.settings")

# Each queue's threads, which are started as needed. An answer to the room never waits behind a summary.
QUEUES = {
    "chat": 1024,  # these wait for a model or a harness, as do the next two; one organization may take half
    "turns": 256,
    "summaries": 256,
    "endings": 8,  # each may hold a whole download, and keeps the processor from the room's answers
    "mail": 16,  # anyone can send a flood of it
    "default": 64,
}
# Containers may have a host's name and a process id in common.
_RUN = uuid.uuid4().hex[:8]


def _new_app() -> Celery:
    # Django's fixup would close the database's connections around every task.
    new = Celery("willow", fixups=[], set_as_current=False, include=settings.TASK_MODULES)
    new.conf.update(
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_pool_limit=32,
        task_default_queue="default",
        task_ignore_result=True,
        task_publish_retry=False,  # a sender may hold a database connection, and the sweep makes up for it
        task_queues={name: {"exchange": name, "routing_key": name} for name in QUEUES},
        worker_concurrency=max(QUEUES.values()),
        worker_disable_rate_limits=True,
        worker_hijack_root_logger=False,
        worker_pool="threads",
        worker_prefetch_multiplier=0,
        worker_redirect_stdouts=False,
    )
    use_broker(new, settings.REDIS_URL)
    return new


def use_broker(celery: Celery, redis_url: str) -> None:
    celery.conf.update(
        broker_url=redis_url or "memory://localhost",
        broker_transport=None if redis_url else "willow.outbox.in_process:Transport",
        broker_transport_options={
            "ack_emulation": False,
            "global_keyprefix": settings.REDIS_PREFIX,
            "max_retries": 0,
            "socket_connect_timeout": 2,
            "socket_timeout": 5,
        },
        worker_enable_remote_control=bool(redis_url),
    )


app = _new_app()
app.set_default()


@signals.import_modules.connect
def _set_up_django(**_: object) -> None:
    import django
    from django.apps import apps

    if not apps.ready:
        django.setup()


def work_of(queue: str) -> str:
    """As `willow serve --work` names it."""
    return "chat" if queue == "chat" else "rest"


def start_worker(queue: str) -> threading.Thread:
    """Runs a worker for one queue on a thread of this process. It has its own app, which holds the choice of queues."""
    # A thread that wakes to answer waits this long for each busy one, and does so at every query. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    ready = threading.Event()
    options: dict[str, Any] = {"without_gossip": True, "without_heartbeat": True, "without_mingle": True}
    worker = _new_app().WorkController(
        hostname=_worker_name(queue),
        queues=[queue],
        concurrency=QUEUES[queue],
        use_eventloop=False,  # Celery's event loop is one per process, and there are several workers here
        ready_callback=lambda _: ready.set(),
        **options,
    )
    thread = threading.Thread(target=worker.start, name=f"willow-{queue}", daemon=True)
    thread.start()
    ready.wait()
    return thread


def take_no_more() -> None:
    """Has this process's workers leave what is in the broker to others."""
    with suppress(OperationalError):
        for queue in QUEUES:
            app.control.cancel_consumer(queue, destination=[_worker_name(queue)])


def _worker_name(queue: str) -> str:
    return f"{queue}-{os.getpid()}-{_RUN}@{os.uname().nodename}"
