"""Gives every cue a start and a finish, in seconds from the start of the meeting."""

from itertools import pairwise

from meetings.transcript.files.cues import WORDS_A_SECOND, Cue

DAY = 24 * 3600
# People who talk over each other are listed a little out of order. Further back than this, another recording began.
OVERLAP = 600
BREATH = 0.5


def timed(cues: list[Cue], by_the_clock: bool) -> list[Cue]:
    first = cues[0]
    by_the_clock |= first.finish is None and (first.start or 0) > 3600
    starts = _from_the_beginning(cues, -(first.start or 0) if by_the_clock else 0)
    given = [at for at, start in enumerate(starts) if start is not None or at == 0]
    done = []
    for at, until in pairwise([*given, len(cues)]):
        start, following = starts[at] or 0, starts[until] if until < len(cues) else None
        lengths = list(map(_length, cues[at:until]))
        # Lines without a time must fit in before the next one that has one, or they would be shown after it.
        scale = 1.0
        if following is not None and len(lengths) > 1:
            scale = min(max(following - start, 0) / (sum(lengths) + BREATH * len(lengths)), 1)
        for cue, length in zip(cues[at:until], lengths, strict=True):
            done.append(Cue(cue.speaker, cue.text, round(start, 3), round(start + length * scale, 3)))
            start += (length + BREATH) * scale
    return done


def _from_the_beginning(cues: list[Cue], shift: float) -> list[float | None]:
    starts: list[float | None] = []
    latest = 0.0
    for cue in cues:
        if cue.start is not None:
            if cue.start + shift < latest - DAY / 2:  # past midnight
                shift += DAY
            if cue.start + shift < latest - OVERLAP:
                shift = latest + BREATH - cue.start
            latest = max(cue.start + shift, 0)
        starts.append(None if cue.start is None else latest)
    return starts


def _length(cue: Cue) -> float:
    if cue.finish and cue.start is not None:
        return max(cue.finish - cue.start, 0)
    return 0 if cue.is_chat else len(cue.text.split()) / WORDS_A_SECOND
