from django.apps import AppConfig


class MeetConfig(AppConfig):
    name = "triggers.meet"

    def ready(self) -> None:
        from django.db.models.signals import post_save

        from agents.kinds import turn_kinds
        from agents.models import Trigger
        from agents.tools.policy import venues
        from agents.triggers import trigger_kinds
        from triggers.meet import instance, registering, turn
        from triggers.meet.kind import MeetTrigger
        from willow import doctor, server
        from willow.live.role import Route, routes

        trigger_kinds.add(MeetTrigger())
        turn_kinds.add(turn.MeetTurn(), turn.DocumentTurn())
        venues.add(turn.MeetVenue())
        routes.add(Route(instance.KIND, "triggers.meet.tty.Tty"))
        doctor.checks.add(doctor.Check("Looped Meet", registering.check))

        post_save.connect(registering.on_trigger_saved, Trigger)
        server.starting.connect(registering.on_starting)
