from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "operations"
    serves_urls = True

    def ready(self) -> None:
        from agents.erasure import erasing
        from meetings import lifecycle
        from operations import checks, events, retention  # noqa: F401  (retention declares its job)
        from willow import doctor
        from willow.api.idempotency import erase_responses

        doctor.checks.add(doctor.Check("Work", checks.check_work))
        erasing.connect(erase_responses)
        lifecycle.state_changed.connect(events.on_state_changed)
