"""Speech as words, as stems and as sentences."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

import regex
from Stemmer import Stemmer
from text_to_num import alpha2digit

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
# Scripts written without spaces are matched a character at a time.
WORD = regex.compile(rf"[{UNSPACED}]|[\w--[{UNSPACED}_]]+", regex.V1)
PLAIN_WORD = re.compile("[a-z0-9]+")  # the same for ASCII, several times faster
# What a transcriber adds, such as {laughter} or [inaudible].
ANNOTATION = re.compile(r"\{\w+\}|\[(?:inaudible|crosstalk|laugh\w*)\]")
# Not after a title, an initial, or a German ordinal such as "am 9."
SENTENCE_END = regex.compile(
    r"[.!?؟।](?<!\b(?:Mrs?|Ms|Dr|vs|[A-Z]|\p{L}\.\p{L}|(?i:am|zum|vom|im|de[nrm]|bis|ab) \d\d?)\.)\K\s+|[。！？]\K"
)
QUESTION_MARKS = ("?", "？", "؟")
# Arabic is written with or without its vowel marks and hamzas, and in either kind of digits.
ARABIC_SPELLING = str.maketrans("أإآ٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹", "ااا" + "0123456789" * 2, "ـًٌٍَُِّْ")
# No writing stacks more marks on a letter, and sorting a long run of them takes its square in time.
STACKED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
STRETCH = re.compile(r".{1,2000}(?:\s|\Z)|.{2000}", re.S)
HESITATIONS = frozenset(("uh", "um", "uhm", "erm", "hmm", "mm", "mhm"))
COMMON = frozenset(
    """a about after again all also am an and any anyone are as at be because been but by can could d did discuss
    discussed do does don for from get go going had has have he her here him his how i if in into is it its just know
    let like ll m me mention mentioned my no not now of oh ok okay on one or our out please re really s said say she so
    some t talk talked tell than that the their them then there these they think this those to up us ve was we
    well were what when where which who why will with would yeah yes you your""".split()  # noqa: SIM905
)


def spelt(text: str) -> str:
    """In one spelling, however it was typed."""
    return unicodedata.normalize("NFKC", STACKED_MARKS.sub(r"\1", text)).casefold().translate(ARABIC_SPELLING)


def in_figures(text: str, language: str) -> str:
    """A stretch at a time, since the library goes over the whole text for each number."""
    return "".join(alpha2digit(stretch, language, 0) for stretch in STRETCH.findall(text))


def words(text: str) -> list[str]:
    if text.isascii():
        found = PLAIN_WORD.findall(ANNOTATION.sub(" ", text.lower()))
    else:
        found = WORD.findall(ANNOTATION.sub(" ", spelt(text)))
    return found if HESITATIONS.isdisjoint(found) else [word for word in found if word not in HESITATIONS]


def bare(text: str) -> str:
    """Its words without stutters, each after a space."""
    return "".join([f" {word}" for word, _ in groupby(words(text))])


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    language = "arabic" if "ء" <= word[0] <= "ي" else "english"
    return str(Stemmer(language, 0).stemWord(word)) or word  # a stemmer is not safe to share between threads


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    return [stem(word) for word in words(text) if word not in COMMON]


def sentences_of(text: str) -> list[str]:
    return [sentence for sentence in SENTENCE_END.split(text.strip()) if sentence]


def is_finished(text: str) -> bool:
    """Whether it ends a sentence."""
    return text.rstrip("\"'”’) ").endswith((".", "!", "。", "！", *QUESTION_MARKS))


def unaccented(text: str) -> str:
    return text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
