from django.apps import AppConfig
from django.db.models.signals import m2m_changed


class SearchConfig(AppConfig):
    name = "meetings.search"

    def ready(self) -> None:
        from agents.tools.gateway import member_tools, tools
        from meetings import lifecycle
        from meetings.models import Meeting
        from meetings.search import index
        from meetings.search.tools import MEMBER_TOOLS, SEARCH_MEETINGS

        tools.add(SEARCH_MEETINGS)
        member_tools.add(*MEMBER_TOOLS)
        lifecycle.state_changed.connect(index.on_state_changed)
        lifecycle.erased.connect(index.on_erased)
        m2m_changed.connect(index.on_readers_changed, Meeting.readers.through)
