from django.apps import AppConfig


class PrivacyConfig(AppConfig):
    name = "operations.privacy"

    def ready(self) -> None:
        from meetings.transcript.lines import collected
        from operations.privacy import people

        collected.connect(people.on_collected)
