"""Finds the lines of a transcript that bear on a question: BM25 over stems, helped by each line's neighbours."""

import math
from collections import Counter
from collections.abc import Sequence

from meetings.quoting.words import terms

K1, B = 1.2, 0.5
# How much of a line's score passes to the lines one, two and three away.
NEARBY = (0.5, 0.3, 0.15)


def scores(lines: Sequence[tuple[str, str]], question: str) -> list[float]:
    """For each (speaker, text), how well its own words match."""
    wanted = set(terms(question))
    documents = [terms(f"{speaker} {text}") for speaker, text in lines]
    matches = [Counter(term for term in document if term in wanted) for document in documents]
    spread = Counter(term for match in matches for term in match)
    rarity = {term: math.log(1 + (len(lines) - count + 0.5) / (count + 0.5)) for term, count in spread.items()}
    usual_length = sum(map(len, documents)) / len(lines) if lines else 0
    return [
        sum(
            rarity[term] * count * (K1 + 1) / (count + K1 * (1 - B + B * len(document) / usual_length))
            for term, count in match.items()
        )
        for document, match in zip(documents, matches, strict=True)
    ]


def search(lines: Sequence[tuple[str, str]], question: str, max_words: int) -> list[int]:
    """The indexes of the best lines that fit in `max_words`, in the order spoken."""
    own = scores(lines, question)
    combined = list(own)
    for index, score in enumerate(own):
        for distance, share in enumerate(NEARBY, 1) if score else ():
            for neighbour in (index - distance, index + distance):
                if 0 <= neighbour < len(lines):
                    combined[neighbour] += share * score
    chosen = []
    for index in sorted(range(len(lines)), key=lambda index: -combined[index]):
        if combined[index] and (words := len(lines[index][1].split())) <= max_words:
            chosen.append(index)
            max_words -= words
    return sorted(chosen)


def best_lines(lines: Sequence[tuple[str, str]], question: str, count: int) -> list[int]:
    """The few lines worth quoting as an answer, in the order spoken."""
    matches = scores(lines, question)
    # Of two equal matches the later one is kept, since it may correct the earlier.
    best = sorted(range(len(lines)), key=lambda index: (matches[index], index))[-count:]
    enough = 0.6 * max(matches, default=0)
    return [index for index in sorted(best) if matches[index] and matches[index] >= enough]
