from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "operations"

    def ready(self) -> None:
        from django.db.models.signals import post_delete

        from agents.erasure import erasing
        from agents.tools.models import Approval
        from meetings.core import lifecycle
        from meetings.features.imports.actions import importing
        from operations import checks, erasures, events, retention, scrubbing
        from willow import doctor
        from willow.api.idempotency import erase_responses
        from willow.server import lifetime

        doctor.checks.add(doctor.Check("Work", checks.check_work))
        erasing.connect(erase_responses)
        post_delete.connect(erasures.on_approval_deleted, Approval)
        post_delete.connect(erasures.on_calendar_deleted, "own_calendar.Calendar")
        erasing.connect(scrubbing.ask)
        importing.connect(retention.refuse_if_expired)
        lifecycle.erased.connect(erasures.on_erased)
        lifetime.preparing.connect(erasures.erase_again)
        lifecycle.state_changed.connect(events.on_state_changed)
