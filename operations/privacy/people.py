"""An admin has one person's words erased from the organization's meetings, without reading any."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from pydantic import Field

from agents.buttons import Button
from agents.messages import notify
from meetings.models import Meeting
from meetings.text.services import Service
from meetings.transcript.corrections import ERASED, label_key
from operations import scrubbing
from operations.privacy import labels, listing, names, redacting, sweeping
from operations.privacy.models import Kind, PrivacyRequest, Trace
from triggers.looped_meet import turn as looped_meet
from willow.orgs import audit
from willow.orgs.actions import require_admin
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic
from willow.text import Line
from willow.validation import Input, Invalid

MAX_LINKS = 10


class Person(Input):
    names: list[Annotated[Line, Field(max_length=200)]] = Field(
        min_length=1,
        max_length=20,
        description="Each whole name that calls showed for them. Case, accents and an added “(Guest)” do not matter.",
        json_schema_extra={"widget": "lines"},
    )
    reference: Line = Field("", max_length=100, description="For the audit log, such as a ticket's number. No name.")

    def keys(self) -> set[str]:
        if not all(self.names):
            raise Invalid({"names": "must not hold an empty name"})
        return set(map(names.key_of, self.names))


def _meetings(organization_id: UUID, before: datetime) -> QuerySet[Meeting]:
    # A wrong time zone, or a day read as a month, can date a file ahead.
    held = Q(joined_at__lte=before) | Q(service=Service.IMPORTED, created_at__lte=before)
    return Meeting.objects.filter(held, organization_id=organization_id)


def look_up(actor: Member, person: Person) -> names.Found:
    """It tells whether someone has been in a call, so it is audited too."""
    require_admin(actor)
    now, keys = timezone.now(), person.keys()
    found = names.find(_meetings(actor.organization_id, now), keys)
    found.looped_meet_questions = len(_in_looped_meet(actor.organization_id, now, keys))
    audit.record(actor, "person.looked_up", actor.organization_id, meetings=found.meetings)
    return found


@atomic()
def erase(actor: Member, person: Person) -> PrivacyRequest:
    require_admin(actor)
    keys = person.keys()
    keys |= labels.marks_everywhere(_meetings(actor.organization_id, timezone.now()), keys)
    request = PrivacyRequest.objects.create(
        organization_id=actor.organization_id,
        kind=Kind.PERSON,
        keys=" ".join(sorted(keys)),
        reference=person.reference,
    )
    audit.record(actor, "person.erasure_requested", request.pk, reference=person.reference or "none")
    erase_person.enqueue(request.pk, owner=actor.organization_id)
    return request


def erasures_for(actor: Member) -> QuerySet[PrivacyRequest]:
    """The latest first, each with its number of `meetings` so far."""
    require_admin(actor)
    asked = PrivacyRequest.objects.filter(organization_id=actor.organization_id, kind=Kind.PERSON)
    return asked.annotate(meetings=Count("traces", filter=Q(traces__cleared=True))).order_by("-at")


@job("operations.erase_person")
def erase_person(request_id: str) -> datetime | None:
    if not (request := PrivacyRequest.objects.filter(pk=request_id).first()):
        return None
    meetings = _meetings(request.organization_id, request.at)
    if not request.searched:
        listing.append(listing.stored(pk=request.pk))
        keys = set(request.keys.split())
        for subject in _in_looped_meet(request.organization_id, request.at, keys):
            with atomic():
                redacting.remove_from_conversations(subject)
        found = {each.meeting_id for each in names.sightings(meetings, keys)}
        relabelled = {key.partition(":")[0] for key in keys if ":" in key and f":{names.NOT}" not in key}
        found.update(meetings.filter(pk__in=relabelled).values_list("pk", flat=True))
        with atomic():
            Trace.objects.bulk_create((Trace(request=request, meeting_id=pk) for pk in found), ignore_conflicts=True)
            PrivacyRequest.objects.filter(pk=request.pk).update(searched=True)
    left = request.traces.filter(cleared=False)
    failure = sweeping.in_each(left.values_list("meeting_id", flat=True), lambda locked: _erase_in(locked, request))
    with atomic():
        _tell_bringers(request)
    if failure:
        raise failure
    with atomic():
        if left.exists():
            return timezone.now() + timedelta(seconds=15)
        if PrivacyRequest.objects.filter(pk=request.pk, done_at=None).update(done_at=timezone.now()):
            audit.record_in(request.organization_id, None, "person.erased", request.pk, meetings=request.traces.count())
    return None


def _in_looped_meet(organization_id: UUID, before: datetime, keys: set[str]) -> list[str]:
    """The subjects of the questions that hold their words. Willow has no meeting for its calls."""
    asked = list(looped_meet.speakers(organization_id, before))
    theirs = {name for name in set().union(*(speakers for _, speakers in asked)) if names.is_theirs(name, keys)}
    return list(dict.fromkeys(subject for subject, speakers in asked if speakers & theirs))


def on_collected(meeting: Meeting, **_: object) -> None:
    """The provider's own record, or a file, may hold words that were erased. They go before anyone can read them."""
    if not meeting.joined_at:
        return
    since = PrivacyRequest.objects.filter(organization_id=meeting.organization_id, at__gte=meeting.joined_at)
    for request in since.filter(kind=Kind.PERSON):
        if _erase_in(meeting, request):
            erase_person.enqueue(request.pk, owner=meeting.organization_id)


def _erase_in(meeting: Meeting, request: PrivacyRequest) -> bool:
    """Returns whether the person has been in it."""
    trace = request.traces.filter(meeting=meeting).first() or Trace(request=request, meeting=meeting)
    stand_in = f"{ERASED}{request.pk}"
    keys = {*request.keys.replace(f"{meeting.pk}:", "").split(), *trace.aliases, label_key(stand_in)}
    keys = labels.as_renamed(meeting, keys)
    theirs = {label for label, name in labels.names_now(meeting).items() if names.is_theirs(name, keys)}
    trace.aliases = sorted({*trace.aliases, *map(label_key, theirs)})
    seen = list(names.sightings(Meeting.objects.filter(pk=meeting.pk), keys))
    if not (seen or trace.pk):
        return False
    if theirs:
        rows.update(meeting, corrections=labels.set_apart(meeting, theirs, stand_in))
    if seen:
        redacting.remove_words(meeting, {each.name for each in seen}, theirs)
        scrubbing.ask()
    trace.spoke |= any(each.said for each in seen) and not trace.cleared
    # During a call the room's conversation is in use. Its end comes here again, before the notes are written.
    if not trace.cleared and meeting.state not in Meeting.OPEN:
        if trace.spoke and not meeting.erased:
            redacting.remove_what_was_drawn(meeting, keys)
        trace.cleared = True
    trace.save()
    return True


def _tell_bringers(request: PrivacyRequest) -> None:
    """Once each, however many meetings. It names nobody, since the notice stays."""
    untold = list(
        request.traces.filter(cleared=True, spoke=True, told=False, meeting__erased=False)
        .select_related("meeting__bringer", "meeting__agent")
        .order_by("-meeting__starts_at")
    )
    theirs = defaultdict(list)
    for trace in untold:
        theirs[trace.meeting.bringer].append(trace.meeting)
    for bringer, meetings in theirs.items():
        text = (
            f"An admin had one person's words and chat erased from {'one' if not meetings[1:] else len(meetings)} of "
            "your meetings, on a privacy request and without reading them. The agent's answers are gone too, and any "
            "notes were cut down to what others said; you can have them written again. Copies that were mailed, "
            "posted or downloaded are out of Willow's reach, so please delete yours."
        )
        buttons = [
            Button(label=f"{timezone.localtime(each.starts_at, bringer.zone):%d %b %Y, %H:%M}", url=each.page_url)
            for each in meetings[:MAX_LINKS]
        ]
        if bringer.is_active:
            notify(bringer, meetings[0].agent, text, buttons=buttons)
    for trace in untold:
        trace.told = True
    Trace.objects.bulk_update(untold, ["told"], batch_size=500)
