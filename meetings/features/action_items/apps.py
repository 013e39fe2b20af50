from django.apps import AppConfig


class ActionItemsConfig(AppConfig):
    name = "meetings.features.action_items"
    label = "actions"  # its tables and backups carry this name

    def ready(self) -> None:
        from agents.tools.gateway import MemberTool, member_tools
        from meetings.core import lifecycle
        from meetings.features.action_items import api, items, series
        from meetings.summary.stored import notes_saved
        from meetings.summary.writing import notes_written
        from willow.validation import Input

        member_tools.add(MemberTool("list_action_items", "Your meetings' open action items.", Input, api.open_ones))
        notes_written.connect(series.carry_over)
        notes_saved.connect(items.on_notes_saved)
        lifecycle.shared.connect(items.on_shared)
        lifecycle.shared.connect(series.on_shared)
        lifecycle.unshared.connect(items.on_unshared)
        lifecycle.erased.connect(items.on_erased)
        lifecycle.erased.connect(series.on_erased)
