from django.apps import AppConfig


class PlatformsConfig(AppConfig):
    name = "agents.platforms"

    def ready(self) -> None:
        from agents.actions import deleted
        from agents.erasure import blanked, erasing
        from agents.kinds import turn_kinds
        from agents.platform import platforms
        from agents.platforms import erasure
        from agents.platforms.agentcore.platform import AgentCore
        from agents.platforms.claude.platform import ClaudeManaged
        from agents.platforms.connection import ConnectionTest
        from agents.platforms.cursor import Cursor
        from agents.platforms.custom import Custom, CustomManaged
        from agents.platforms.willow.platform import WillowAgents
        from willow.outbox.scheduler import chores

        platforms.add(WillowAgents(), ClaudeManaged(), AgentCore(), Cursor(), CustomManaged(), Custom())
        turn_kinds.add(ConnectionTest())
        erasing.connect(erasure.on_erasing)
        blanked.connect(erasure.on_blanked)
        deleted.connect(erasure.on_agent_deleted)
        chores.extend([erasure.erase_orphans, erasure.forget_deleted_agents_keys])
