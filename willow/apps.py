import threading

from django.apps import AppConfig
from django.db import connections


class WillowConfig(AppConfig):
    name = "willow"

    def ready(self) -> None:
        from willow import doctor, processes, server
        from willow.api import idempotency
        from willow.live import role
        from willow.outbox.scheduler import chores

        # Only threads use the database, and Django's store, which tells coroutines apart too, is ten times slower.
        connections._connections = threading.local()  # type: ignore[attr-defined]
        doctor.checks.add(*doctor.BASICS)
        chores.append(idempotency.forget_old_responses)
        chores.append(processes.forget_dead)
        server.starting.connect(role.on_starting)
