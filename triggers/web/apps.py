from django.apps import AppConfig


class WebChatConfig(AppConfig):
    name = "triggers.web"
    label = "web_chat"

    def ready(self) -> None:
        from agents.triggers import trigger_kinds
        from triggers.web.kind import WebTrigger

        trigger_kinds.add(WebTrigger())
