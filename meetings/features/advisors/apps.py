from django.apps import AppConfig


class AdvisorsConfig(AppConfig):
    name = "meetings.features.advisors"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from agents.kinds import turn_kinds
        from meetings.core import lifecycle
        from meetings.features.advisors import actions, rounds, turn

        turn_kinds.add(turn.AdvisorTurn())
        button_actions.add(ButtonAction(turn.POST, actions.press_post))

        lifecycle.state_changed.connect(rounds.on_state_changed)
        lifecycle.erased.connect(actions.on_erased)
