from django.apps import AppConfig
from django.db.models.signals import post_save


class OwnCalendarConfig(AppConfig):
    name = "triggers.own_calendar"

    def ready(self) -> None:
        from agents.buttons import ButtonAction, button_actions
        from meetings.core import lifecycle
        from triggers.own_calendar import checks, colleagues, connecting, reviewing, switches
        from triggers.own_calendar.sources.base import sources
        from triggers.own_calendar.sources.feed import Feed
        from triggers.own_calendar.sources.google import Google
        from triggers.own_calendar.sources.microsoft import Microsoft
        from willow import doctor
        from willow.orgs.actions import access_changed

        sources.add(Google(), Microsoft(), Feed())
        doctor.checks.add(doctor.Check("Calendars", checks.check_clients))
        button_actions.add(
            ButtonAction(colleagues.ASK, colleagues.ask_for_notes), ButtonAction(colleagues.REJOIN, switches.rejoin)
        )
        lifecycle.state_changed.connect(reviewing.on_state_changed)
        post_save.connect(reviewing.on_invited, "calendar.Booking")
        post_save.connect(reviewing.on_trigger_saved, "agents.Trigger")
        access_changed.connect(connecting.on_access_changed)
