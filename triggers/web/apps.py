from django.apps import AppConfig


class WebChatConfig(AppConfig):
    name = "triggers.web"
    label = "web_chat"

    def ready(self) -> None:
        from agents.triggers import trigger_kinds
        from meetings import lifecycle
        from triggers.web import playback
        from triggers.web.kind import WebTrigger
        from triggers.web.sessions import erase_questions

        trigger_kinds.add(WebTrigger())
        lifecycle.erased.connect(erase_questions)
        lifecycle.state_changed.connect(playback.on_state_changed)
