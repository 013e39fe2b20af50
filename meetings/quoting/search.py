"""Finds the lines of a transcript that bear on a question: BM25 over stems, helped by each line's neighbours."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import regex

# Scripts written without spaces are matched a character at a time.
WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\w--[\p{Han}\p{Hiragana}\p{Katakana}]]+", regex.V1)
COMMON = frozenset(
    """a about after again all also am an and any anyone are as at be because been but by can could d did discuss
    discussed do does don for from get go going had has have he her here him his how i if in into is it its just know
    let like ll m me mention mentioned my no not now of oh ok okay on one or our out please re really s said say she so
    some t talk talked tell than that the their them then there these they think this those to uh um up us ve was we
    well were what when where which who why will with would yeah yes you your""".split()  # noqa: SIM905
)
K1, B = 1.2, 0.5
# How much of a line's score passes to the lines one, two and three away.
NEARBY = (0.5, 0.3, 0.15)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    import snowballstemmer  # it loads every language, which would slow each command's start

    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer is not safe to share between threads


def terms(text: str) -> list[str]:
    return [_stem(word) for word in WORD.findall(text.casefold()) if word not in COMMON]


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
