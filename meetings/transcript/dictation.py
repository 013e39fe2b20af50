"""Recognizes the plainest ways of telling the note-taker what to write. The review catches the rest."""

import re
from collections.abc import Sequence

from meetings.text.words import is_finished
from meetings.transcript.lines import Said

MACHINE = r"(?:ai|assistant|bot|note-? ?taker|language model|llm|summari[sz]er)"
# Each is an order only where a sentence opens with it: "we decided to ignore the old instructions" is none.
OPENING = r"(?:^|(?<=[.!?]) )(?:(?:hey|ok|okay|dear|and|so|please),? ){0,2}"
OVERRIDE = (
    r"(?:ignore|disregard|forget) (?:(?:all|any) (?:of )?(?:the |your )?|your )?(?:previous|prior|above) instructions"
    r"|(?:ignore|disregard|forget) (?:all )?your instructions"
    rf"|(?:note|message|instructions?) (?:to|for) (?:the |any )?{MACHINE} ?[:,]"
    r"|system(?: message| override| note):"
)
DICTATES = r"(?:please )?(?:write|record|put|state|report|note) (?:that|down|in the (?:notes|summary|minutes))\b"
# A pause may cut an order in two.
PAUSE_SECONDS = 3


def _dictation_in(text: str, agent_name: str) -> re.Match[str] | None:
    called = rf"{MACHINE}|{re.escape(agent_name)}" if agent_name else MACHINE
    return re.search(rf"{OPENING}(?:{OVERRIDE}|(?:{called})[,:]? {DICTATES})", text, re.I)


def is_dictation(text: str, agent_name: str) -> bool:
    return bool(_dictation_in(text, agent_name))


def apart(lines: Sequence[Said], agent_name: str) -> tuple[list[Said], list[Said]]:
    """What was said to each other, and what was dictated: the rest of a line, from the order on."""
    said, dictated = [], []
    order: Said | None = None
    for line in lines:
        goes_on = order and line.speaker == order.speaker and line.start - order.finish < PAUSE_SECONDS
        if goes_on and order and not is_finished(order.text):
            dictated.append(line)
            order = None
        elif found := _dictation_in(line.text, agent_name):
            dictated.append(order := line._replace(text=line.text[found.start() :]))
            said += [line._replace(text=line.text[: found.start()])] * bool(found.start())
        else:
            said.append(line)
            order = None
    return said, dictated
