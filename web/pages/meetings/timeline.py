"""The picture of who spoke when."""

from collections import defaultdict
from dataclasses import dataclass

from meetings.transcript.lines import Said

WIDTH = 1000
# Beyond these, the quietest speakers share one row.
MAX_ROWS = 12


@dataclass(frozen=True)
class Row:
    speaker: str
    percent: int
    path: str  # an SVG path, WIDTH wide, with a stroke for each stretch of speech


@dataclass(frozen=True)
class Timeline:
    rows: list[Row]
    seconds: float


def timeline(lines: list[Said]) -> Timeline | None:
    """`lines` are in the order spoken."""
    if not lines:
        return None
    spans: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _, speaker, _, start, finish in lines:
        spans[speaker].append((start, max(finish, start + 0.5)))
    ranked = sorted(spans.items(), key=lambda each: -_length(each[1]))
    if len(ranked) > MAX_ROWS:
        rest = ranked[MAX_ROWS - 1 :]
        ranked[MAX_ROWS - 1 :] = [(f"{len(rest)} others", sorted(span for _, theirs in rest for span in theirs))]
    total = sum(_length(theirs) for _, theirs in ranked)
    end = max(1, *(finish for _, theirs in ranked for _, finish in theirs))
    return Timeline([Row(name, round(100 * _length(own) / total), _path(own, end)) for name, own in ranked], end)


def _length(spans: list[tuple[float, float]]) -> float:
    return sum(finish - start for start, finish in spans)


def _path(spans: list[tuple[float, float]], end: float) -> str:
    strokes: list[list[int]] = []
    for start, finish in spans:
        left = min(max(round(WIDTH * start / end), 0), WIDTH - 1)
        right = max(round(WIDTH * finish / end), left + 1)
        if strokes and left <= strokes[-1][1]:
            strokes[-1][1] = max(strokes[-1][1], right)
        else:
            strokes.append([left, right])
    return "".join(f"M{left} 5H{right}" for left, right in strokes)
