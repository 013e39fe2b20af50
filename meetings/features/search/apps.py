from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "meetings.features.search"

    def ready(self) -> None:
        from agents.tools.gateway import member_tools, tools
        from meetings.core import lifecycle
        from meetings.features.search import index
        from meetings.features.search.tools import MEMBER_TOOLS, SEARCH_MEETINGS
        from meetings.summary.stored import notes_saved

        tools.add(SEARCH_MEETINGS)
        member_tools.add(*MEMBER_TOOLS)
        lifecycle.state_changed.connect(index.on_changed)
        notes_saved.connect(index.on_changed)
        lifecycle.shared.connect(index.on_changed)
        lifecycle.unshared.connect(index.on_changed)
        lifecycle.erased.connect(index.on_erased)
