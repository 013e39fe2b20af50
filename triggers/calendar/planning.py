from collections.abc import Iterable

from meetings.features.preparation.plans import note_event
from meetings.models import Meeting
from triggers.calendar import versions
from triggers.calendar.models import Invitation
from triggers.calendar.schedule import Occurrence


def note_events(invitation: Invitation, occurrences: Iterable[Occurrence]) -> None:
    """Tells each booked meeting when its event ends, and who is invited."""
    by_slot = {each.slot: each for each in occurrences}
    booked = invitation.bookings.filter(called_off=False, request__meeting__state__in=Meeting.OPEN)
    for held in booked.select_related("request__meeting"):
        if occurrence := by_slot.get(held.slot):
            people = [invitation.organizer, *versions.copied_on(invitation, held.slot)]
            note_event(held.request, occurrence.end, people, private=occurrence.private)
