"""Makes a worker that Celery's own command started a process of Willow's, as `willow serve --role worker` is."""

from typing import Any

from celery import signals
from django.conf import settings
from django.db import connection

from willow.celery import work_of
from willow.outbox import leases
from willow.server import lifetime, processes, timers


@signals.celeryd_after_setup.connect
def _prepare(instance: Any, **_: object) -> None:
    if not settings.REDIS_URL:
        raise SystemExit("A worker of its own needs REDIS_URL. Without it, `willow serve` runs the workers.")
    lifetime.prepare()
    # A pool of processes must not inherit open connections.
    connection.close()
    getattr(connection, "close_pool", connection.close)()
    work = set(map(work_of, instance.app.amqp.queues.consume_from))

    def ready(**_: object) -> None:
        timers.start({leases.renew: leases.SECONDS / 4, processes.marker(["worker"], work, []): processes.BEAT_SECONDS})

    signals.worker_ready.connect(ready, weak=False)
    signals.worker_shutdown.connect(_sign_off)


@signals.worker_process_init.connect
def _in_a_child(**_: object) -> None:
    timers.start({leases.renew: leases.SECONDS / 4})


@signals.worker_shutting_down.connect
def _take_no_more(**_: object) -> None:
    leases.stopping.set()


def _sign_off(**_: object) -> None:
    lifetime.hand_back()
