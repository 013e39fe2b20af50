from django.apps import AppConfig


class SlackConfig(AppConfig):
    name = "triggers.slack"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from agents.triggers import trigger_kinds
        from triggers.slack import checks, delivery, hearing, startup
        from triggers.slack.kind import SlackTrigger
        from willow import doctor
        from willow.outbox.scheduler import chores
        from willow.server import lifetime

        trigger_kinds.add(SlackTrigger())
        button_actions.add(ButtonAction(delivery.RELEASE, delivery.press_release))
        doctor.checks.add(doctor.Check("Slack", checks.check_all))
        chores.append(hearing.forget_old_events)
        lifetime.starting.connect(startup.on_starting)
