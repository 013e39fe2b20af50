"""Something that was said, ready to be quoted."""

from collections.abc import Sequence
from typing import NamedTuple

from meetings.text.chat import shorten
from meetings.text.words import is_finished, sentences_of, terms
from meetings.transcript.lines import Said, clock
from meetings.transcript.quotes import QUOTE_CHARS, Evidence

# Captions end a cue anywhere. The same speaker goes on with the sentence if they do so within this long.
PAUSE_SECONDS = 2.5
# Speech without full stops would otherwise be one sentence.
MAX_CHARS = 250


class Sentence(NamedTuple):
    line: Said
    text: str

    def __str__(self) -> str:
        return f"“{self.text}” ({self.line.speaker}, {clock(self.line.start)})"

    def evidence(self) -> Evidence:
        id, speaker, _, start, finish = self.line
        quote = shorten(self.text, QUOTE_CHARS)
        return Evidence(quote=quote, speaker=speaker, start=start, finish=finish, line_id=id or None)


def sentences_in(lines: Sequence[Said]) -> list[Sentence]:
    """One that runs over several lines has the first of them, drawn out to the end of the last."""
    found: list[Sentence] = []
    unfinished: dict[str, int] = {}
    for line in lines:
        at = unfinished.pop(line.speaker, None)
        for text in sentences_of(line.text):
            if at is not None and line.start - found[at].line.finish < PAUSE_SECONDS:
                found[at] = Sentence(found[at].line._replace(finish=line.finish), f"{found[at].text} {text}")
            else:
                at = len(found)
                found.append(Sentence(line, text))
            if line.id and not is_finished(text) and len(found[at].text) < MAX_CHARS:
                unfinished[line.speaker] = at
            at = None
    return found


def gist(line: Said, question: str, limit: int) -> Sentence:
    """Of a long line, the stretch from its best sentence on."""
    if len(line.text) <= limit:
        return Sentence(line, line.text)
    wanted, sentences = set(terms(question)), sentences_of(line.text)
    first = max(range(len(sentences)), key=lambda index: len(wanted.intersection(terms(sentences[index]))))
    return Sentence(line, shorten(" ".join(sentences[first:]), limit))
