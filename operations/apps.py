from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "operations"
    serves_urls = True

    def ready(self) -> None:
        from agents.erasure import erasing
        from meetings import lifecycle
        from operations import checks, erasures, events, retention, scrubbing  # noqa: F401  (retention declares its job)
        from willow import doctor, server
        from willow.api.idempotency import erase_responses

        doctor.checks.add(doctor.Check("Work", checks.check_work))
        erasing.connect(erase_responses)
        erasing.connect(scrubbing.ask)
        lifecycle.erased.connect(erasures.on_erased)
        server.preparing.connect(erasures.erase_again)
        lifecycle.state_changed.connect(events.on_state_changed)
