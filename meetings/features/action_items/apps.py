from django.apps import AppConfig


class ActionItemsConfig(AppConfig):
    name = "meetings.features.action_items"
    label = "actions"  # its tables and backups carry this name

    def ready(self) -> None:
        from meetings.core import lifecycle, teams
        from meetings.features.action_items import items, listing, series
        from meetings.summary.stored import notes_saved
        from meetings.summary.writing import notes_written

        notes_written.connect(series.carry_over)
        notes_saved.connect(items.on_notes_saved)
        lifecycle.shared.connect(items.on_shared)
        lifecycle.shared.connect(series.on_shared)
        lifecycle.unshared.connect(items.on_unshared)
        teams.joined.connect(listing.on_team_changed)
        teams.left.connect(listing.on_team_changed)
        lifecycle.erased.connect(items.on_erased)
        lifecycle.erased.connect(series.on_erased)
