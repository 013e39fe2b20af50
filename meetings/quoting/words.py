"""Speech as words, as stems and as sentences."""

import re
import unicodedata
from functools import lru_cache

import regex
from Stemmer import Stemmer

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# Scripts written without spaces are matched a character at a time.
WORD = regex.compile(rf"[{UNSPACED}]|[\w--[{UNSPACED}_]]+", regex.V1)
PLAIN_WORD = re.compile("[a-z0-9]+")  # the same for ASCII, several times faster
# What a transcriber adds, such as {laughter} or [inaudible].
ANNOTATION = re.compile(r"\{\w+\}|\[(?:inaudible|crosstalk|laugh\w*)\]")
SENTENCE_END = regex.compile(r"[.!?](?<!\b(?:Mrs?|Ms|Dr|vs|[A-Z]|\p{L}\.\p{L})\.)\K\s+|[。！？]\K")
HESITATIONS = frozenset(("uh", "um", "uhm", "erm", "hmm", "mm", "mhm"))
COMMON = frozenset(
    """a about after again all also am an and any anyone are as at be because been but by can could d did discuss
    discussed do does don for from get go going had has have he her here him his how i if in into is it its just know
    let like ll m me mention mentioned my no not now of oh ok okay on one or our out please re really s said say she so
    some t talk talked tell than that the their them then there these they think this those to up us ve was we
    well were what when where which who why will with would yeah yes you your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    found = (PLAIN_WORD if text.isascii() else WORD).findall(ANNOTATION.sub(" ", text))
    return [word for word in found if word not in HESITATIONS]


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(word))  # a stemmer is not safe to share between threads


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in COMMON]


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in SENTENCE_END.split(text.strip()) if sentence]
