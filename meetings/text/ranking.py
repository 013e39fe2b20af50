"""Finds the lines of a transcript that bear on a question."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from meetings.text.languages import SMALL_WORDS
from meetings.text.words import terms, words

K1, B = 1.2, 0.5
# A word's pull on the talk around it falls by a factor of e over this many words, a minute or so of speech.
REACH = 200
# Rarity is counted over stretches of this many words, since lines come in every length.
STRETCH = 100
# Speaking this many words counts as one mention of the speaker's name.
A_SAY = 30
# A line must match at least this well, beside the best one, to be worth quoting.
CLOSE_TO_BEST = 0.6
ASKING = "summarize summarise summary discussion opinion"

Lines = Sequence[tuple[str, str]]  # each a speaker and their words


def asked_about(question: str) -> set[str]:
    telling = " ".join(word for word in words(question) if word not in SMALL_WORDS)
    return set(terms(telling or question)) - set(terms(ASKING))


def _rarity(having: int, among: int) -> float:
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


def _mentions(lines: Lines, wanted: set[str], lengths: Sequence[int]) -> dict[str, dict[int, float]]:
    """For each term that occurs, how often in which lines."""
    names = {speaker: wanted.intersection(terms(speaker)) for speaker in {speaker for speaker, _ in lines}}
    found: dict[str, dict[int, float]] = {}
    for index, (speaker, text) in enumerate(lines):
        weights = [(term, 1.0) for term in terms(text) if term in wanted]
        for term, weight in weights + [(name, min(lengths[index] / A_SAY, 1)) for name in names[speaker]]:
            counts = found.setdefault(term, {})
            counts[index] = counts.get(index, 0) + weight
    return found


def _spread(counts: dict[int, float], fading: Sequence[float]) -> list[float]:
    """Each line's own count, plus those of all other lines, faded by distance."""
    spread, carried = [], 0.0
    for index, share in enumerate(fading):
        carried = carried * share + counts.get(index, 0)
        spread.append(carried)
    carried = 0
    for index in range(len(fading) - 1, 0, -1):
        carried = (carried + counts.get(index, 0)) * fading[index]
        spread[index - 1] += carried
    return spread


def search(lines: Lines, question: str, max_words: int) -> list[int]:
    """The indexes of the best lines that fit in `max_words`, in the order spoken.

    An answer seldom repeats the question's words, but it is near those that do. So this is BM25 over a soft window
    centred on each line.
    """
    lengths = [len(text.split()) for _, text in lines]
    ends, reach = list(accumulate(lengths)), max(min(REACH, max_words / 2), 1)
    fading = [math.exp(-(before + this) / 2 / reach) for before, this in pairwise([0, *lengths])]
    scores = [0.0] * len(lines)
    for _, counts in sorted(_mentions(lines, asked_about(question), lengths).items()):
        rarity = _rarity(len({ends[index] // STRETCH for index in counts}), ends[-1] // STRETCH + 1)
        nearby = _spread(counts, fading)
        scores = [score + rarity * count / (count + K1) for score, count in zip(scores, nearby, strict=True)]
    chosen = []
    for index in sorted(range(len(lines)), key=lambda index: -scores[index]):
        if scores[index] and lengths[index] <= max_words:
            chosen.append(index)
            max_words -= lengths[index]
    return sorted(chosen)


def best_lines(lines: Lines, question: str, count: int, documents: Sequence[list[str]] = ()) -> list[int]:
    """The few lines worth quoting as an answer, in the order spoken. None, if the matter did not come up.

    Whoever has several questions passes each line's terms as `documents`.
    """
    asked = asked_about(question)
    names = {speaker: asked.intersection(terms(speaker)) for speaker in {speaker for speaker, _ in lines}}
    matter = asked.difference(*names.values())
    documents = documents or [terms(text) for _, text in lines]
    matches = {
        index: Counter([*filter(asked.__contains__, document), *names[lines[index][0]]])
        for index, document in enumerate(documents)
        if (matter.intersection(document) if matter else document and names[lines[index][0]])
    }
    having = Counter(term for match in matches.values() for term in match)
    usual_length = sum(map(len, documents)) / max(len(lines), 1)
    scores = {}
    for index, match in matches.items():
        # One word in common with a longer question is a coincidence.
        covered = matter & {term for near in range(index - 2, index + 3) for term in matches.get(near, ())}
        if len(covered) >= min(len(matter) / 2, 3):
            damping = K1 * (1 - B + B * len(documents[index]) / usual_length)
            scores[index] = sum(_rarity(having[term], len(lines)) * n / (n + damping) for term, n in match.items())
    # Of two equal matches the later one is kept, since it may correct the earlier.
    best = sorted(scores, key=lambda index: (scores[index], index))[-count:]
    return [index for index in sorted(best) if scores[index] >= CLOSE_TO_BEST * scores[best[-1]]]
