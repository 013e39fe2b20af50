"""Makes a meeting of a transcript file. It has no bot and no recording, and no notes until someone asks for them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import batched, chain

from django.conf import settings
from django.dispatch import Signal
from django.utils import timezone
from pydantic import AfterValidator

from agents.access import find_agent, may_use, require_use, visible_agents
from agents.models import Agent, Session
from meetings.core.eligibility import settings_of, why_not_bring
from meetings.features.search.index import index_meeting
from meetings.models import ChatLine, Meeting, State
from meetings.text.services import Service
from meetings.transcript.files import Cue, Transcript, read_file
from meetings.transcript.files.about import about
from meetings.transcript.lines import collected
from willow.database.connection import execute
from willow.errors import Conflict, Refusal
from willow.models import pepper
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import digest
from willow.validation import Invalid

BATCH = 150

# Sent with `member` and `ended_at`. A receiver may raise a Refusal.
importing = Signal()


def _in_living_memory(moment: datetime) -> datetime:
    if not 1990 <= moment.year < 2100:
        raise ValueError("must be between 1990 and 2099")
    return moment


Plausible = AfterValidator(_in_living_memory)


@dataclass(frozen=True)
class ReadFile:
    """A file as it would be imported."""

    transcript: Transcript
    title: str
    starts_at: datetime
    remarks: list[str]
    # The same for one member's copies of a transcript, however each was saved. It stands where a call has its link's.
    room: str

    @property
    def speakers(self) -> list[tuple[str, int]]:
        return list(self.transcript.speakers.items())

    @property
    def seconds(self) -> float:
        return max(cue.finish or 0 for cue in self.transcript.cues)

    @property
    def ended_at(self) -> datetime:
        return self.starts_at + timedelta(seconds=self.seconds)


def read(
    member: Member,
    content: bytes,
    filename: str,
    *,
    title: str = "",
    starts_at: datetime | None = None,
    saved_at: datetime | None = None,
) -> ReadFile:
    """Stores nothing. `saved_at` stands in for a date that neither the file nor the member gives."""
    transcript = read_file(content)
    words = "\n".join(f"{cue.speaker}\t{cue.text}" for cue in transcript.cues)
    if 0 < settings.LIMIT_TRANSCRIPT_CHARACTERS < len(words):
        raise Refusal(f"The transcript is over the limit of {settings.LIMIT_TRANSCRIPT_CHARACTERS:,} characters.")
    if all(cue.is_chat for cue in transcript.cues):
        raise Refusal("The file holds only chat messages, and no speech.")
    found = about(transcript.header, filename, member.zone, saved_at or timezone.now())
    remarks = transcript.remarks + ([] if starts_at else found.remarks)
    room = digest(pepper(), member.pk, *transcript.header, words)
    reading = ReadFile(transcript, title or found.title, starts_at or found.starts_at, remarks, room)
    importing.send(None, member=member, ended_at=reading.ended_at)
    return reading


def agent_for(member: Member, slug: str) -> Agent:
    """Who will write its notes and answer questions. A member who has only one such agent need not name it."""
    if slug:
        require_use(member, agent := find_agent(member, slug))
        if why := why_not_bring(member, agent):
            raise Conflict(why)
        return agent
    usable = [each for each in visible_agents(member) if may_use(member, each) and not why_not_bring(member, each)]
    if not usable:
        raise Conflict("A meeting belongs to an agent with the Meetings trigger, and you may use none.")
    if usable[1:]:
        raise Invalid({"agent": f"must be one of {', '.join(sorted(each.slug for each in usable))}"})
    return usable[0]


def imported_before(reading: ReadFile) -> Meeting | None:
    return Meeting.objects.filter(room=reading.room, erased=False).first()


def store(member: Member, agent: Agent, reading: ReadFile, open_session: Callable[[], Session]) -> tuple[Meeting, bool]:
    """Returns the meeting, and whether it is new. Its notes, if they are ever asked for, go to the session."""
    with atomic():
        rows.lock(Member, member.pk)  # or two copies that arrive together would make two meetings
        if earlier := imported_before(reading):
            return earlier, False
        chosen = settings_of(agent)
        meeting = Meeting.objects.create(
            organization_id=member.organization_id,
            agent=agent,
            bringer=member,
            title=reading.title,
            service=Service.IMPORTED,
            provider=Service.IMPORTED,
            url="",
            room=reading.room,
            language=chosen.language,
            limit_minutes=chosen.limit_minutes,
            state=State.DONE,
            starts_at=reading.starts_at,
            joined_at=reading.starts_at,
            ended_at=reading.ended_at,
        )
        meeting.requests.create(session=open_session(), member=member)
        _store_cues(meeting, reading.transcript.cues)
        collected.send(None, meeting=meeting)
        audit.record(member, "meeting.imported", meeting.pk)
        index_meeting.enqueue(meeting.pk, owner=meeting.organization_id)
    return meeting, True


def _store_cues(meeting: Meeting, cues: list[Cue]) -> None:
    """Speech goes in by plain SQL: building a model for each line would keep the room's answers from the database."""
    said = [
        (meeting.pk.hex, str(number), cue.speaker, cue.text, cue.start, cue.finish)
        for number, cue in enumerate(cues)
        if not cue.is_chat
    ]
    for batch in batched(said, BATCH, strict=False):
        slots = ", ".join(["(%s, %s, %s, %s, %s, %s)"] * len(batch))
        sql = f"INSERT INTO meetings_line (meeting_id, fingerprint, speaker, text, start, finish) VALUES {slots}"
        execute(sql, list(chain(*batch)))
    ChatLine.objects.bulk_create(
        ChatLine(
            meeting=meeting,
            fingerprint=str(number),
            sender=cue.speaker[: -len(" (chat)")],
            text=cue.text,
            at=meeting.starts_at + timedelta(seconds=cue.start or 0),
        )
        for number, cue in enumerate(cues)
        if cue.is_chat
    )
