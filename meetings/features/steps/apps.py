from django.apps import AppConfig


class StepsConfig(AppConfig):
    name = "meetings.features.steps"

    def ready(self) -> None:
        from agents.buttons import button_actions
        from agents.kinds import turn_kinds
        from agents.tools.policy import venues
        from meetings.core import delivery, lifecycle
        from meetings.features.steps import changes, running, turn

        turn_kinds.add(turn.StepTurn())
        venues.add(changes.AfterTheCall())
        button_actions.add(*changes.BUTTON_ACTIONS)
        lifecycle.state_changed.connect(running.on_state_changed)
        delivery.sent_again.connect(running.on_notes_released)
        lifecycle.erased.connect(running.on_erased)
