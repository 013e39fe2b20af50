from django.apps import AppConfig


class SlackConfig(AppConfig):
    name = "triggers.slack"
    serves_urls = True

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from agents.triggers import trigger_kinds
        from triggers.slack import checks, delivery, hearing, startup
        from triggers.slack.kind import SlackTrigger
        from willow import doctor, server
        from willow.outbox.scheduler import chores

        trigger_kinds.add(SlackTrigger())
        button_actions.add(ButtonAction(delivery.RELEASE, delivery.press_release))
        doctor.checks.add(doctor.Check("Slack", checks.check_all))
        chores.append(hearing.forget_old_events)
        server.starting.connect(startup.on_starting)
