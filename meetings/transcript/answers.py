"""Answers a question with the lines that bear on it most."""

import re
from collections.abc import Sequence

from meetings.text.languages import ONLY_ENGLISH, in_another_language
from meetings.text.ranking import best_lines
from meetings.text.words import terms
from meetings.transcript import catching_up, picking
from meetings.transcript.attendance import Absence
from meetings.transcript.lines import Said
from meetings.transcript.sentences import Sentence, gist, sentences_in

QUOTES = 3
QUOTE_CHARS = 280

# Questions about the meeting as a whole share no words with their answers.
GENERAL = [
    (re.compile(r"\b(action items?|next steps?|to-?dos?|owners?|follow-?ups?)\b", re.I), picking.promises),
    (re.compile(r"\b(open questions?|still open|unresolved)\b", re.I), picking.open_questions),
    (re.compile(r"\b(decid\w+|decisions?|agreed?|summar\w+|recap|miss(ed)?)\b", re.I), picking.decisions),
]
FILLER = re.compile(r"\b(so far|list|give|today|meeting|call|far|made)\b", re.I)


def quoted_answer(lines: Sequence[Said], question: str, why: str, missed: Absence | None = None) -> str:
    lines, question = catching_up.without_the_asking(lines, question)
    if catching_up.MISSED.search(question):
        unheard = [line for line in lines if missed.start <= line.start < missed.end] if missed else lines
        if missed and not unheard:
            return "I heard nothing while you were away."
        quotes = catching_up.catching_up(unheard, QUOTE_CHARS)
    else:
        quotes = _general(lines, question) or _matching(lines, question)
    latest = " ".join(line.text for line in lines[-50:])
    if not quotes and any(pattern.search(question) for pattern, _ in GENERAL) and in_another_language(latest):
        return f"{ONLY_ENGLISH}. Ask in words that were said. (I can only quote the transcript, because {why}.)"
    if not quotes:
        return f"I didn't hear that discussed. (I can only quote the transcript, because {why}.)"
    return "\n".join([f"Quoting the transcript, because {why}:", *map(str, quotes)])


def _general(lines: Sequence[Said], question: str) -> list[Sentence]:
    for pattern, pick in GENERAL:
        if pattern.search(question):
            matter = set(terms(FILLER.sub("", pattern.sub("", question))))
            picked = pick(sentences_in(lines))
            return [said for said in picked if not matter or matter & set(terms(f"{said.line.text} {said.text}"))][
                -QUOTES - 1 :
            ]
    return []


def _matching(lines: Sequence[Said], question: str) -> list[Sentence]:
    best = best_lines([(line.speaker, line.text) for line in lines], question, QUOTES)
    return [gist(lines[index], question, QUOTE_CHARS) for index in best]
