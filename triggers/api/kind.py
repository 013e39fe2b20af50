from agents.triggers import TriggerKind


class ApiTrigger(TriggerKind):
    name = "api"
    label = "API"
    description = "Members' scripts can message the agent and send it into calls, with their own API keys."
    on_new_agents = True
