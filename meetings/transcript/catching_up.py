"""Quotes for what is asked only while a call goes on."""

import re
from collections.abc import Sequence

from meetings.text.chat import shorten
from meetings.transcript import picking
from meetings.transcript.lines import Said
from meetings.transcript.sentences import Sentence, sentences_in

JUST_SAID = "Respond to what was just said in the call."
MISSED = re.compile(r"\b(what (did|have) i miss(ed)?|catch me up|fill me in|where are we)( (so far|please))?\W*$", re.I)
LAST_TIME = re.compile(
    r"\b(open|outstanding|left|decided?|action items) (from |since )?(the |our )?"
    r"(last|previous) (time|meeting|call|week)(,? please)?\W*$",
    re.I,
)
LATEST = 3


def without_the_asking(lines: Sequence[Said], question: str) -> tuple[Sequence[Said], str]:
    """A question that was spoken is in the transcript, where it would be its own best match."""
    if question == JUST_SAID and lines:
        return lines[:-1], lines[-1].text
    asked = question.rstrip("?")
    spoken = [
        line
        for line in lines[-LATEST:]
        if asked.count(" ") > 1 and (line.text.endswith(question) or (line.text.endswith("?") and asked in line.text))
    ]
    return [line for line in lines if line not in spoken] if spoken else lines, question


def catching_up(lines: Sequence[Said], chars: int) -> list[Sentence]:
    """The latest decisions and promises, and where the talk stands now."""
    sentences = sentences_in(lines)
    settled = [*picking.decisions(sentences)[-LATEST:], *picking.promises(sentences)[-LATEST:]]
    quoted = {said.line.id for said in settled}
    latest = [Sentence(line, shorten(line.text, chars)) for line in lines[-LATEST:] if line.id not in quoted]
    return sorted({str(said): said for said in [*settled, *latest]}.values(), key=lambda said: said.line.start)
