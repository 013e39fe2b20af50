"""Whether a member wants the agent at an occurrence, and why."""

from typing import NamedTuple

from django.conf import settings

from meetings.core import booking
from triggers.own_calendar.entries import Answer, Entry
from triggers.own_calendar.models import Rule, Switch
from willow.errors import Refusal
from willow.orgs.colleagues import outsiders_among
from willow.orgs.models import Member

MAX_GUESTS_KEPT = 100
UNCOMMITTED = {
    Answer.TENTATIVE: "You answered “maybe”.",
    Answer.UNANSWERED: "You have not answered it.",
    Answer.UNKNOWN: "Your calendar does not show your answer, so it waits for its switch.",
}


class Ruling(NamedTuple):
    wanted: bool
    why: str
    # Whether its switch could change that.
    open_to_choice: bool = True


def judge(entry: Entry, rule: str, switch: Switch | None) -> Ruling:
    if why := _why_never(entry):
        return Ruling(False, why, open_to_choice=False)
    if switch and switch.on is False:
        return Ruling(False, "It is switched off.")
    if entry.private and not (switch and switch.on and switch.private):
        return Ruling(False, "It is private.")
    if switch and switch.on:
        return Ruling(True, "You switched it on.")
    if rule == Rule.NONE:
        return Ruling(False, "You have not switched it on.")
    if entry.answer in UNCOMMITTED:
        return Ruling(False, UNCOMMITTED[entry.answer])
    return _by_rule(entry, rule)


def place_guests(entries: list[Entry], member: Member) -> None:
    outsiders = outsiders_among((each for entry in entries for each in entry.guests), member)
    for entry in entries:
        if outsiders.intersection(entry.guests):
            entry.external = True
        elif entry.guests and entry.all_shown:
            entry.external = False
        del entry.guests[MAX_GUESTS_KEPT:]


def _why_never(entry: Entry) -> str:
    if entry.why_no_start:
        return entry.why_no_start
    if entry.answer == Answer.DECLINED:
        return "You declined it."
    if not entry.url:
        return "It has no Zoom, Google Meet or Teams link."
    try:
        booking.check_link(booking.read_link(entry.url), settings.MEETING_PROVIDER)
    except Refusal as why:
        return str(why)
    return ""


def _by_rule(entry: Entry, rule: str) -> Ruling:
    organized = entry.answer == Answer.ORGANIZED
    if rule == Rule.ALL:
        return Ruling(True, "You organize it." if organized else "You accepted it.")
    if rule == Rule.ORGANIZED:
        return Ruling(organized, "You organize it." if organized else "Someone else organizes it.")
    if entry.external is None:
        return Ruling(False, "Your calendar does not show who else is invited.")
    why = "It has people from outside." if entry.external else "It has only colleagues."
    return Ruling(entry.external == (rule == Rule.EXTERNAL), why)
