from agents.triggers import trigger_kinds
from triggers.api.kind import ApiTrigger


def register() -> None:
    trigger_kinds.add(ApiTrigger())
