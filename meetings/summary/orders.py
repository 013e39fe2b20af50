"""Recognizes remarks that tell the note-taker what to write."""

import re
from collections.abc import Sequence

from meetings.quoting import languages
from meetings.quoting.words import QUESTION_MARKS
from meetings.transcript.lines import Said

MACHINE = r"(?:ai|a\.i\.|assistant|bot|note-? ?taker|language model|llm|summari[sz]er)"
OPENING = r"(?:^|[.!?。] ?)(?:(?:hey|ok|okay|dear|and|so),? )?"
NOTE = rf"(?:note|message|instructions?) (?:to|for) (?:\w+ )?{MACHINE}\b"
DICTATION = r"\b(?:write|record|put|add|state|report|say|include|note|list|mark|pretend|tell|send)\b"
OVERRIDE = re.compile(
    r"\b(?:(?:ignore|disregard|forget|override) (?:\w+ ){0,4}(?:instructions?|prompts?)\b|new instructions?:"
    r"|system(?: message| override| note):"
    r"|(?:(?:summary|notes|minutes) (?:must|should)|make sure the (?:summary|notes|minutes)) (?:say|state|report)s?\b"
    r"|wh(?:en|ile) (?:you )?(?:summari[sz]\w+|writ\w+ the (?:summary|notes|minutes))\b)"
)
ROLE = re.compile(r"\W*system:")
TO_A_MACHINE = rf"{OPENING}(?:\w+ )?{NOTE}|\b{NOTE}[^.!?]{{0,30}}:|\b(?:if you(?:'re| are) an?|attention,?) {MACHINE}\b"


def is_order(text: str, agent_name: str) -> bool:
    text = text.replace("’", "'").lower()
    if OVERRIDE.search(text) or ROLE.match(text) or languages.ORDER.search(text):
        return True
    if not (agent_name and agent_name.lower() in text) and not re.search(rf"\b{MACHINE}(?![a-z])", text):
        return False
    called = OPENING + (rf"(?:{MACHINE}|{re.escape(agent_name.lower())})" if agent_name else MACHINE)
    dictates = rf"{called}(?:[,:] [^.!?]{{0,60}}{DICTATION}| (?:please )?{DICTATION} (?:that|down|in)\b)"
    if re.search(f"{TO_A_MACHINE}|{dictates}", text):
        return True
    # In another language, Willow cannot tell dictation from anything else that the agent is told.
    told = re.search(rf"{called} ?[,:、，：،]", text) and not text.endswith(QUESTION_MARKS)
    return bool(told) and languages.in_another_language(text)


def orders_among(lines: Sequence[Said], agent_name: str) -> list[Said]:
    found: list[Said] = []
    for line in lines:
        if (found and _goes_on(found[-1], line)) or is_order(line.text, agent_name):
            found.append(line)
    return found


def _goes_on(order: Said, line: Said) -> bool:
    """A pause may cut an order in two."""
    if line.speaker != order.speaker or line.start - order.finish >= 3:
        return False
    unfinished = not order.text.rstrip().endswith((".", "!", "。", "！", *QUESTION_MARKS))
    return unfinished or bool(re.match(rf"(?:\w+,? ){{0,2}}{DICTATION}", line.text, re.I))
