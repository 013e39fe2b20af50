from django.apps import AppConfig


class WillowConfig(AppConfig):
    name = "willow"

    def ready(self) -> None:
        from willow import doctor
        from willow.api import idempotency
        from willow.outbox.scheduler import chores

        doctor.checks.add(*doctor.BASICS)
        chores.append(idempotency.forget_old_responses)
