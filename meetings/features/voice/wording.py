"""What is said aloud."""

import re

from meetings.text.words import SENTENCE_END, sentences_of, words
from willow.text import one_line

MAX_SENTENCES = 3
# Whatever follows, these are spoken. The last place may be needed for saying that there is more.
SURE_SENTENCES = MAX_SENTENCES - 1
# About half a minute of speech, which fits a clip at any bit rate.
MAX_CHARS = 400
IN_THE_CHAT = "I've put that in the chat."
MORE_IN_THE_CHAT = "The rest is in the chat."
CHANGED = "Please go by my answer in the chat."

SETTLED = re.compile(r"\[settled\]", re.I)
CODE_BLOCK = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.M | re.S)
# An item of a list, a row of a table, or indented code.
LAID_OUT = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s|\s*\||    |\t")
HEADING = re.compile(r" {0,3}#{1,6} ")
LINK_OR_CODE = re.compile(r"://|\bwww\.|\w\.[a-z]{2,}/|\]\(|\w@\w|[`{}]|</?\w+>")
EMPHASIS = re.compile(r"(?<!\w)[*_]{1,3}(?=\w)|(?<=\S)[*_]{1,3}(?!\w)|^>")


def introduction(agent_name: str, bringer: str, *, stands_in: bool) -> str:
    role = "standing in for" if stands_in else "here for"
    return f"Hello, I'm {agent_name}, an AI {role} {bringer}, and I'm recording this call for notes."


def spoken_part(answer: str) -> list[str]:
    """Up to three plain sentences. If the answer holds more, the last of them says where that is."""
    said, has_more = _plain_sentences(answer)
    if not has_more and len(said) <= MAX_SENTENCES:
        return said
    return [*said[:SURE_SENTENCES], MORE_IN_THE_CHAT] if said else [IN_THE_CHAT]


def spoken_so_far(beginning: str) -> list[str]:
    """How `spoken_part` will begin, however the answer goes on. A sentence is over once another has begun."""
    written = beginning.rstrip()
    ends = [found.end() for found in SENTENCE_END.finditer(written) if found.end() < len(written)]
    over, _ = _plain_sentences(written[: max([written.rfind("\n"), *ends, 0])])
    # Without its emphasis, "*J*. Smith" has no sentence's end after all.
    in_context, _ = _plain_sentences(written)
    return [each for each, same in zip(over, in_context, strict=False) if each == same][:SURE_SENTENCES]


def _plain_sentences(answer: str) -> tuple[list[str], bool]:
    """Those that can be spoken, and whether there is anything else."""
    prose, blocks = CODE_BLOCK.subn("", SETTLED.sub("", answer).lstrip())
    has_more = blocks > 0
    said = []
    for line in prose.splitlines():
        if HEADING.match(line):
            continue
        if LAID_OUT.match(line) and line.strip():
            has_more = True
            continue
        for sentence in sentences_of(one_line(EMPHASIS.sub("", line))):
            if len(sentence) > MAX_CHARS or LINK_OR_CODE.search(sentence):
                has_more = True
            elif words(sentence):
                said.append(sentence)
    return said, has_more
