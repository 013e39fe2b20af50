from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "meetings.features.search"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from agents.tools.gateway import member_tools, tools
        from meetings.core import destinations, lifecycle
        from meetings.features.search import index
        from meetings.features.search.tools import MEMBER_TOOLS, TOOLS
        from meetings.summary.editing import renamed
        from meetings.summary.stored import notes_saved

        tools.add(*TOOLS)
        member_tools.add(*MEMBER_TOOLS)
        button_actions.add(ButtonAction(destinations.AGREE_TO_ALL, destinations.press_agree_to_all))
        lifecycle.state_changed.connect(index.on_changed)
        notes_saved.connect(index.on_changed)
        renamed.connect(index.on_changed)
        lifecycle.erased.connect(index.on_erased)
