from importlib import import_module

from django.apps import AppConfig
from django.conf import settings
from django.utils.module_loading import import_string


class WillowConfig(AppConfig):
    name = "willow"

    def ready(self) -> None:
        from willow.api import idempotency
        from willow.live import role
        from willow.outbox.scheduler import chores
        from willow.server import lifetime, processes

        chores.append(idempotency.forget_old_responses)
        chores.append(processes.forget_dead)
        lifetime.starting.connect(role.on_starting)
        for part in settings.PARTS_WITHOUT_TABLES:
            import_string(f"{part}.registration.register")()
        for module in settings.TASK_MODULES:
            import_module(module)
