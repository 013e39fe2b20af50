from django.db.models.signals import post_save

from agents.kinds import turn_kinds
from agents.models import Trigger
from agents.tools.policy import venues
from agents.triggers import trigger_kinds
from triggers.looped_meet import instance, registering, turn
from triggers.looped_meet.kind import MeetTrigger
from willow import doctor
from willow.live.routes import Route, routes
from willow.server import lifetime


def register() -> None:
    trigger_kinds.add(MeetTrigger())
    turn_kinds.add(turn.MeetTurn(), turn.DocumentTurn())
    venues.add(turn.MeetVenue())
    routes.add(Route(instance.KIND, "triggers.looped_meet.tty.Tty"))
    doctor.checks.add(doctor.Check("Looped Meet", registering.check))
    post_save.connect(registering.on_trigger_saved, Trigger)
    lifetime.starting.connect(registering.on_starting)
