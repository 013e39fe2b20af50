from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "operations"
    serves_urls = True

    def ready(self) -> None:
        from django.db.models.signals import post_delete

        from agents.erasure import erasing
        from agents.tools.models import Approval
        from meetings import lifecycle
        from operations import checks, erasures, events, retention, scrubbing  # noqa: F401  (retention declares its job)
        from willow import doctor, server
        from willow.api.idempotency import erase_responses

        doctor.checks.add(doctor.Check("Work", checks.check_work))
        erasing.connect(erase_responses)
        post_delete.connect(erasures.on_approval_deleted, Approval)
        erasing.connect(scrubbing.ask)
        lifecycle.erased.connect(erasures.on_erased)
        server.preparing.connect(erasures.erase_again)
        lifecycle.state_changed.connect(events.on_state_changed)
