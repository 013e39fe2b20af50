from django.apps import AppConfig


class WillowConfig(AppConfig):
    name = "willow"

    def ready(self) -> None:
        from willow import doctor, processes, server
        from willow.api import idempotency
        from willow.live import role
        from willow.outbox.scheduler import chores

        doctor.checks.add(*doctor.BASICS)
        chores.append(idempotency.forget_old_responses)
        chores.append(processes.forget_dead)
        server.starting.connect(role.on_starting)
