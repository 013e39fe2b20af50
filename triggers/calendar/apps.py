from django.apps import AppConfig


class CalendarConfig(AppConfig):
    name = "triggers.calendar"

    def ready(self) -> None:
        from agents.buttons import button_actions
        from meetings.core import lifecycle
        from triggers.calendar import controls, erasure, series
        from willow.outbox import scheduler

        button_actions.add(*controls.ACTIONS)
        lifecycle.state_changed.connect(series.on_state_changed)
        lifecycle.erased.connect(erasure.on_erased)
        scheduler.chores.append(erasure.forget_old)
