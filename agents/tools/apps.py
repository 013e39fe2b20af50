from django.apps import AppConfig


class ToolsConfig(AppConfig):
    name = "agents.tools"

    def ready(self) -> None:
        from agents import actions, erasure
        from agents.buttons import button_actions
        from agents.tools import calls, memory
        from agents.tools.approvals import deciding, settling
        from agents.tools.base import tools
        from agents.tools.connections import grants, listing
        from agents.tools.policy import Venue, venues
        from willow.orgs import assistants
        from willow.outbox.scheduler import chores

        tools.add(*memory.TOOLS)
        venues.add(Venue())
        button_actions.add(*deciding.BUTTON_ACTIONS)
        chores.extend([calls.forget_old_calls, listing.list_stale_connections, assistants.forget_expired])
        actions.deleted.connect(grants.on_agent_deleted)
        actions.deleted.connect(memory.on_agent_deleted)
        erasure.erasing.connect(settling.on_erasing)
