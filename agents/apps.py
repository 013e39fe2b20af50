from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.kinds import TurnKind, turn_kinds

        turn_kinds.add(TurnKind())
