"""What a member chooses for one event or series."""

from collections.abc import Mapping

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from meetings.core import booking, spoken_language, templates
from meetings.core.eligibility import settings_of
from meetings.models import Series, State
from triggers.calendar import versions
from triggers.own_calendar import colleagues, plan, reviewing
from triggers.own_calendar.entries import Entry
from triggers.own_calendar.models import Calendar, Switch
from triggers.own_calendar.upcoming import outlook_for
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.text import Text
from willow.validation import Input


class Choice(Input):
    on: bool | None = Field(None, description="The switch of the event, or of its whole series")
    template: Text | None = Field(None, max_length=60, description="For a series' notes. Empty for the agent's own")
    language: spoken_language.ForOneMeeting | None = None


def choose(member: Member, key: str, choice: Choice, stay_out_of: Mapping[str, str] | None = None) -> None:
    """Switching on undoes each calling off, but for `stay_out_of`: cancelled meetings' ids by their occurrences."""
    stay_out_of = stay_out_of or {}
    with atomic():
        found = _locked(member, key)
        entry = found[0][1]
        if not entry.recurring and (choice.template or choice.language):
            raise Conflict("This event is not part of a series. Choose those on its meeting's page.")
        changes: dict[str, object] = {}
        if choice.on is not None:
            changes |= {"on": choice.on, "private": entry.private, "changed_at": timezone.now()}
        if choice.language:
            spoken_language.require_known(choice.language, settings.MEETING_PROVIDER)
        if choice.language is not None:
            changes["language"] = choice.language
        Switch.objects.update_or_create(member=member, event=entry.event, defaults=changes)
        for calendar, _ in found:
            keys = [each["key"] for each in calendar.entries if each["event"] == entry.event]
            if choice.on:
                _forget_calling_off(calendar, [each for each in keys if each not in stay_out_of])
                for each in stay_out_of.keys() & keys:
                    calendar.companions.get_or_create(key=each, defaults={"meeting_id": stay_out_of[each]})
            if choice.template is not None:
                _choose_template(calendar, entry, choice.template)
            if choice.language is not None:
                _change_language(calendar, keys, choice.language)
        audit.record(member, "calendar.switched", found[0][0].pk, **choice.model_dump(exclude_none=True))
        for calendar in member.calendars.defer("entries"):  # the series may be in another at other times
            calendar.review()
    for calendar, _ in found:
        reviewing.review(calendar.pk)


def rejoin(member: Member, key: str) -> str:
    """Brings the agent to one occurrence from which it was called off."""
    with atomic():
        for calendar, _ in (found := _locked(member, key)):
            _forget_calling_off(calendar, [key])
            calendar.review()
    for calendar, _ in found:
        reviewing.review(calendar.pk)
    outlook = outlook_for(member, key)
    return f"{outlook.agent_name} will {'' if outlook.coming else 'not '}come. {outlook.why}"


def _locked(member: Member, key: str) -> list[tuple[Calendar, Entry]]:
    found = plan.find_entry(member, key)
    for agent_id in sorted({calendar.agent_id for calendar, _ in found}):
        versions.lock(agent_id)
    return found


def _forget_calling_off(calendar: Calendar, keys: list[str]) -> None:
    calendar.visits.filter(key__in=keys, called_off=True, request__meeting__joined_at=None).delete()
    called_off = calendar.companions.filter(key__in=keys, meeting__state=State.CANCELLED, meeting__joined_at=None)
    called_off.update(told=colleagues.OVERRULED)


def _choose_template(calendar: Calendar, entry: Entry, template: str) -> None:
    templates.require_known(calendar.member.organization_id, template)
    chosen = {"template": template}
    Series.objects.update_or_create(key=entry.event, agent=calendar.agent, bringer=calendar.member, defaults=chosen)


def _change_language(calendar: Calendar, keys: list[str], language: str) -> None:
    """Asking again for a meeting that is booked changes only what is given."""
    standing = calendar.visits.filter(key__in=keys, request__standing=True, request__meeting__state=State.SCHEDULED)
    for visit in standing.select_related("request__meeting", "request__session"):
        meeting = visit.request.meeting
        booking.request_join(
            visit.request.session,
            calendar.member,
            booking.read_link(meeting.url),
            join_at=meeting.starts_at,
            language=language or settings_of(calendar.agent).language,
        )
