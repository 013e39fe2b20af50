"""Who was in the call when. Times are seconds from the start of recording."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, TypedDict

from meetings.models import Meeting
from meetings.transcript.lines import Said, clock

# Anything shorter is a slow start or a dropped line.
NOTICEABLE = 60


class Stay(TypedDict):
    name: str
    joined: float | None
    left: float | None


class Absence(NamedTuple):
    start: float
    end: float


class Move(NamedTuple):
    name: str
    participant: str
    present: bool
    at: datetime


def stays_in(meeting: Meeting, lines: Iterable[Said], moves: Iterable[Move] | None = None) -> list[Stay]:
    """Those who only spoke have no times."""
    stays: list[Stay] = []
    latest: dict[str, Stay] = {}
    here: dict[str, set[str]] = defaultdict(set)  # a name's devices
    if moves is None:
        moves = map(Move._make, meeting.presence.values_list(*Move._fields))
    for name, device, present, moment in sorted(moves, key=lambda move: (move.at, not move.present)):
        at = max((moment - (meeting.joined_at or moment)).total_seconds(), 0)
        if present and not here[name]:
            latest[name] = Stay(name=name, joined=at, left=None)
            stays.append(latest[name])
        elif not present and here[name] == {device}:
            latest[name]["left"] = at
        (here[name].add if present else here[name].discard)(device)
    unseen = dict.fromkeys(line.speaker for line in lines if line.speaker not in latest)
    stays += [Stay(name=name, joined=None, left=None) for name in unseen]
    return stays


def describe(stays: Iterable[Stay]) -> str:
    def one(stay: Stay) -> str:
        moments = (("from", stay["joined"]), ("until", stay["left"]))
        times = [f"{word} {clock(at)}" for word, at in moments if at and at >= NOTICEABLE]
        return f"{stay['name']} ({' '.join(times)})" if times else stay["name"]

    return "; ".join(dict.fromkeys(map(one, stays)))


def absence_of(name: str, stays: Sequence[Stay]) -> Absence | None:
    """The latest stretch that they missed: before they came, or while they were away."""
    theirs = [stay for stay in stays if stay["name"] == name]
    gone_since = [0, *(stay["left"] or 0 for stay in theirs)]
    gaps = [Absence(start, stay["joined"] or 0) for start, stay in zip(gone_since, theirs, strict=False)]
    return next((gap for gap in reversed(gaps) if gap.end - gap.start >= NOTICEABLE), None)
