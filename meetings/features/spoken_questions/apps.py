from django.apps import AppConfig


class SpokenQuestionsConfig(AppConfig):
    name = "meetings.features.spoken_questions"
    label = "aloud"  # its tables and backups carry this name

    def ready(self) -> None:
        from meetings.bots.events import line_heard
        from meetings.core import lifecycle
        from meetings.features.spoken_questions import explain, listening, switch
        from willow.explain import subjects

        subjects.add(explain.SUBJECT)

        line_heard.connect(listening.on_line_heard)
        lifecycle.state_changed.connect(switch.on_state_changed)
