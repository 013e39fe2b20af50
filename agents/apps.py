from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.kinds import TurnKind, turn_kinds
        from agents.platforms.willow.platform import check_model
        from willow.doctor import Check, checks

        turn_kinds.add(TurnKind())
        checks.add(Check("Model", check_model))
