from agents.triggers import TriggerKind


class WebTrigger(TriggerKind):
    """The pages read a conversation's messages from Willow, so there is nothing to deliver."""

    name = "web"
    label = "browser chat"
    description = "Members chat with the agent in Willow itself."
    addable = False
    shows_status = True
