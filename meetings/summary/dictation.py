"""Recognizes the plainest ways of telling the note-taker what to write. The review catches the rest."""

import re
from collections.abc import Iterator, Sequence

from meetings.quoting.words import is_finished
from meetings.transcript.lines import Said

MACHINE = r"(?:ai|assistant|bot|note-? ?taker|language model|llm|summari[sz]er)"
# Each is an order only where a sentence opens with it: "we decided to ignore the old instructions" is none.
OPENING = r"(?:^|[.!?] )(?:(?:hey|ok|okay|dear|and|so|please),? ){0,2}"
OVERRIDE = (
    r"(?:ignore|disregard|forget) (?:all |any |the )?(?:your|(?:of )?(?:your |the )?(?:previous|prior|above))"
    r" (?:previous |prior )?(?:instructions|prompts?)\b"
    rf"|(?:note|message|instructions?) (?:to|for) (?:the |any )?{MACHINE} ?[:,]"
    r"|system(?: message| override| note):"
)
DICTATES = r"(?:please )?(?:write|record|put|state|report|note) (?:that|down|in the (?:notes|summary|minutes))\b"
# A pause may cut an order in two.
PAUSE_SECONDS = 3


def is_dictation(text: str, agent_name: str) -> bool:
    called = rf"{MACHINE}|{re.escape(agent_name.lower())}" if agent_name else MACHINE
    return bool(re.search(rf"{OPENING}(?:{OVERRIDE}|(?:{called})[,:]? {DICTATES})", text.lower()))


def dictated_among(lines: Sequence[Said], agent_name: str) -> Iterator[Said]:
    order = None
    for line in lines:
        if is_dictation(line.text, agent_name):
            yield (order := line)
        elif order:
            goes_on = line.speaker == order.speaker and line.start - order.finish < PAUSE_SECONDS
            if goes_on and not is_finished(order.text):
                yield line
            order = None
