from django.apps import AppConfig


class RemindersConfig(AppConfig):
    name = "meetings.features.reminders"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from meetings.features.action_items import items
        from meetings.features.reminders import owners, sending

        button_actions.add(
            ButtonAction(sending.DONE, owners.press_done), ButtonAction(sending.NOT_MINE, owners.press_not_mine)
        )
        items.listed.connect(owners.assign)
