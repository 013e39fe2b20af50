from django.apps import AppConfig


class DigestsConfig(AppConfig):
    name = "meetings.features.digests"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from meetings.core import lifecycle, teams
        from meetings.features.digests import choices, sending

        button_actions.add(ButtonAction(choices.TURN_OFF, choices.press_turn_off))
        lifecycle.erased.connect(sending.take_back)
        lifecycle.unshared.connect(sending.take_back)
        teams.left.connect(sending.on_left_team)
