from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "triggers.api"

    def ready(self) -> None:
        from agents.triggers import trigger_kinds
        from triggers.api.kind import ApiTrigger

        trigger_kinds.add(ApiTrigger())
