from django.apps import AppConfig


class WebChatConfig(AppConfig):
    name = "triggers.web_chat"
    label = "web_chat"

    def ready(self) -> None:
        from agents.triggers import trigger_kinds
        from meetings.core import lifecycle
        from triggers.web_chat import playback
        from triggers.web_chat.kind import WebTrigger
        from triggers.web_chat.sessions import erase_questions

        trigger_kinds.add(WebTrigger())
        lifecycle.erased.connect(erase_questions)
        lifecycle.state_changed.connect(playback.on_state_changed)
