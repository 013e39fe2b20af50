from django.apps import AppConfig


class WillowConfig(AppConfig):
    name = "willow"

    def ready(self) -> None:
        from willow import doctor, server
        from willow.api import idempotency
        from willow.live import role
        from willow.outbox.scheduler import chores

        doctor.checks.add(*doctor.BASICS)
        chores.append(idempotency.forget_old_responses)
        server.starting.connect(role.on_starting)
