"""Finding a person by the names that calls showed for them. Nothing here reads what anyone said."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, QuerySet
from pydantic import BaseModel, Field

from meetings.chat.obeying import OPTED_OUT
from meetings.models import ChatLine, Line, Meeting, Presence
from meetings.text.words import unaccented
from meetings.transcript.corrections import label_key
from meetings.transcript.lines import OWN
from willow.models import pepper
from willow.text import digest, one_line

# What services and people add to a name: "(Guest)", "(she/her)", "[Acme]".
ADDITION = re.compile(r"\s*[(\[（][^()\[\]（）]*[)\]）]$")
# Before a label's key, it says that the label is somebody else's, although it may fit their name.
NOT = "-"


def key_of(name: str) -> str:
    return digest(pepper(), one_line(unaccented(name).casefold()))


def is_theirs(name: str, keys: set[str]) -> bool:
    label = label_key(name)
    return label in keys or (NOT + label not in keys and _fits(name, keys))


def _fits(name: str, keys: set[str]) -> bool:
    """The whole name must fit: "Priya" is not "Priya Shah"."""
    shorter = ADDITION.sub("", name.strip())
    return key_of(name) in keys or (shorter not in ("", name) and _fits(shorter, keys))


class Sighting(NamedTuple):
    meeting_id: UUID
    name: str
    # 0 for someone who only came.
    said: int


def sightings(meetings: QuerySet[Meeting], keys: set[str]) -> Iterator[Sighting]:
    """Names are compared here, since the databases disagree about case and accents."""
    verdicts: dict[str, bool] = {}
    lines = Line.objects.exclude(fingerprint__startswith=OWN)
    chat = ChatLine.objects.filter(from_agent=False, private=False)
    for rows, column in (lines, "speaker"), (chat, "sender"), (Presence.objects.all(), "name"):
        counted = rows.filter(meeting__in=meetings).values_list("meeting_id", column).annotate(Count("pk"))
        for meeting_id, name, count in counted:
            if name not in verdicts:
                verdicts[name] = is_theirs(name, keys)
            if verdicts[name]:
                yield Sighting(meeting_id, name, count * (rows.model is not Presence))
    for meeting_id, reason in meetings.filter(erased=True, reason__endswith=OPTED_OUT).values_list("pk", "reason"):
        if is_theirs(name := reason.removesuffix(OPTED_OUT), keys):
            yield Sighting(meeting_id, name, 0)


class Spelling(BaseModel):
    name: str
    meetings: int
    lines: int = Field(description="Spoken or typed")


class Found(BaseModel):
    meetings: int
    names: list[Spelling]
    other_names: list[str] = Field(description="The same participant had these too. They are not erased unless given")
    looped_meet_questions: int = Field(0, description="Those that they asked, or that came with their words")


def find(meetings: QuerySet[Meeting], keys: set[str]) -> Found:
    by_name = defaultdict(list)
    for each in sightings(meetings, keys):
        by_name[each.name].append(each)
    spellings = [
        Spelling(name=name, meetings=len({each.meeting_id for each in seen}), lines=sum(each.said for each in seen))
        for name, seen in sorted(by_name.items())
    ]
    others = {name for name in _other_names(meetings, keys, by_name) if not is_theirs(name, keys)}
    count = len({each.meeting_id for seen in by_name.values() for each in seen})
    return Found(meetings=count, names=spellings, other_names=sorted(others))


def _other_names(meetings: QuerySet[Meeting], keys: set[str], names: Iterable[str]) -> Iterator[str]:
    """Either may be somebody else, as when a colleague spoke from their laptop, so the admin decides."""
    for corrections in meetings.exclude(corrections=[]).values_list("corrections", flat=True):
        yield from (each["name"] for each in corrections if "speaker" in each and is_theirs(each["speaker"], keys))
    theirs = Presence.objects.filter(meeting__in=meetings, name__in=list(names))
    devices = set(theirs.values_list("bot_id", "participant"))
    beside = Presence.objects.filter(bot__in=theirs.values("bot_id")).values_list("bot_id", "participant", "name")
    yield from (name for bot, participant, name in beside if (bot, participant) in devices)
