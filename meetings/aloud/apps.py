from django.apps import AppConfig


class AloudConfig(AppConfig):
    name = "meetings.aloud"

    def ready(self) -> None:
        from meetings import lifecycle
        from meetings.aloud import explain, listening, switch
        from meetings.bots.events import line_heard
        from willow.explain import subjects

        subjects.add(explain.SUBJECT)

        line_heard.connect(listening.on_line_heard)
        lifecycle.state_changed.connect(switch.on_state_changed)
