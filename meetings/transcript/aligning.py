"""Finds live lines in the final transcript by their words, since the two may be timed and split quite differently."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from meetings.transcript.lines import Said, Speech

# So many words in a row, if their speaker said them only once, mark one place in the call.
TELLING_WORDS = 4
WORD = re.compile(r"\w+")


def bare_words(text: str) -> list[str]:
    return [text.casefold()] if text.isalnum() else WORD.findall(text.casefold())


def locate(live: Sequence[Said], words: Sequence[Speech]) -> dict[int, list[int]]:
    """By line id, the positions in `words` of each line that is there word for word."""
    spoken: dict[str, list[str]] = defaultdict(list)
    sources: dict[str, list[int]] = defaultdict(list)
    for position, word in enumerate(words):
        parts = bare_words(word.text)  # a caption is a whole phrase
        spoken[word.speaker] += parts
        sources[word.speaker] += [position] * len(parts)
    marks = {speaker: _marks(said) for speaker, said in spoken.items()}

    found = {}
    for line in live:
        if not (places := marks.get(line.speaker)):
            continue
        said = bare_words(line.text)
        first = next((places[run] - at for at, run in enumerate(_runs(said)) if run in places), -1)
        if first < 0 or spoken[line.speaker][first : (end := first + len(said))] != said:
            continue
        source = sources[line.speaker]
        if source[first] not in source[max(first - 1, 0) : first] and source[end - 1] not in source[end : end + 1]:
            found[line.id] = list(dict.fromkeys(source[first:end]))
    return found


def _runs(said: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(said[skip:] for skip in range(TELLING_WORDS)), strict=False)


def _marks(said: list[str]) -> dict[tuple[str, ...], int]:
    marks: dict[tuple[str, ...], int] = {}
    for run in [run for at, run in enumerate(_runs(said)) if marks.setdefault(run, at) != at]:
        marks.pop(run, None)
    return marks


def remainder(
    live: Sequence[Said], passages: Sequence[Sequence[Speech]], found: dict[int, list[int]], offset: float
) -> Iterator[list[Speech]]:
    """The runs of words that are in no located line, on the live lines' clock as the last located one shows it."""
    words = [word for passage in passages for word in passage]
    holders = {position: number for number, line in enumerate(live) for position in found.get(line.id, ())}
    shifts = {
        positions[0]: line.start - start
        for line in live
        if (positions := found.get(line.id)) and (start := words[positions[0]].start) is not None
    }
    shift = shifts[min(shifts)] if shifts else offset
    clock, upcoming, position = offset, 0, -1
    for passage in passages:
        run: list[Speech] = []
        for word in passage:
            position += 1
            shift = shifts.get(position, shift)
            if position in holders:
                clock, upcoming = live[holders[position]].finish, holders[position] + 1
                if run:
                    yield run
                    run = []
                continue
            if word.start is not None:
                clock = max(word.start + shift, offset)
            elif not run and upcoming < len(live):
                # With no time to go by, it is what the live feed heard next, if that was the same person.
                line = live[upcoming]
                if line.id not in found and line.speaker == word.speaker and line.start + 1 >= clock:
                    clock, upcoming = line.start, upcoming + 1
            finish = clock if word.finish is None else max(word.finish + shift, clock)
            run.append(word._replace(start=clock, finish=finish))
        if run:
            yield run
