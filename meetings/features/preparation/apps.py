from django.apps import AppConfig


class PreparationConfig(AppConfig):
    name = "meetings.features.preparation"

    def ready(self) -> None:
        from agents.kinds import turn_kinds
        from agents.tools.gateway import tools
        from meetings.chat.context import room_facts
        from meetings.core import lifecycle
        from meetings.features.preparation import brief, plans, room, timekeeping
        from meetings.features.preparation.tools import TOOLS

        tools.add(*TOOLS)
        turn_kinds.add(timekeeping.AgendaTurn())
        room_facts.append(room.facts)
        lifecycle.state_changed.connect(brief.on_state_changed)
        lifecycle.state_changed.connect(timekeeping.on_state_changed)
        lifecycle.moved.connect(plans.on_moved)
        lifecycle.erased.connect(plans.on_erased)
