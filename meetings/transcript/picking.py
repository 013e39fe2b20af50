"""Picks decisions, promises and open questions by the turns of phrase that English speakers use.

With nobody to judge the meaning, a doubtful sentence is left out.
"""

import re
from collections.abc import Sequence

from meetings.text import deadlines
from meetings.text.words import terms
from meetings.transcript.sentences import Sentence

# All of these are matched against `_plain` text.
OPENING = r"^(?:(?:ok|okay|sure|yes|yeah|yep|no|fine|good|great|right|alright|then|and|actually|agreed)\W+)*"
DECISION = re.compile(
    r"\b(?:we(?:'ve| have)? (?:decided|agreed) (?:to|that|on|against)\b|(?:final|new) decision|decision(?::| is)"
    r"|it's (?:decided|settled)|we're going with|(?:let's|we'll) (?:go|stick) with)"
    rf"|{OPENING}(?:so |(?:scratch that|change of plans?)\W+)?(?:let's|we'll|we will|we're going to) "
    r"(?:keep(?! \w+ing\b| it\b| an eye)|move(?! on| to\b)|ship|launch|drop|use|switch)"
)
# Any two decisions may share these.
DECIDING = "decided agreed decision use keep make move stick switch"
UNSETTLED = re.compile(r"\b(if|whether|haven't|have not|hasn't|not yet|maybe|might|perhaps|i guess)\b|\?$")
OPEN = re.compile(r"\b(open question|still (?:need to|don't know|open|unclear)|to be decided|haven't decided)")
I_WILL = r"\bi(?:'ll| will|'m going to|'m gonna| am going to| can(?= take)) (?:(?:\w+ly|also|try (?:to|and)) )?"
PROMISE = re.compile(rf"{I_WILL}(?=\w+ \w)")
# Work that is done outside a meeting.
TASK = re.compile(
    r"(?:send|e?-?mail|write(?! (?:that|it|this) down)|draft|prepare|fix|book|schedule|invite|order|review|file|create"
    r"|update (?:the|our|my)|check (?:with|in|on|the|whether)|call|ping|contact|circulate|forward|publish|submit"
    r"|collect|confirm|finish|arrange|organi[sz]e|set up|follow up|reach out|look into|put together|get back to"
    r"|take care of|(?:talk|speak) (?:to|with) (?!you|th)\w+"
    r"|(?:ask|tell|remind) (?!you|th[ai])\w+ (?:\w+ )?(?:to|about|for))\b"
)
# Any other verb counts with a deadline, or in a short sentence that is nothing but the promise.
PLAIN = re.compile(rf"{OPENING}{I_WILL}\w+ (?:up )?(?:the|a|an|our|your|their|that|those)(?: [\w'-]+){{1,9}}\W*$")
# But not these, which say what someone is about to do in the call.
TALKING = re.compile(
    r"(?:be|not|never|see|say|admit|bet|start|begin|continue|explain|show|mention|address|answer|read|present"
    r"|make|do that|give|take (?:an?|the) (?:note|minutes|next|first|opportunity)|leave|stop|skip|pass|hand"
    r"|introduce|repeat|let)\b"
)
NO_TASK = re.compile(r"(?:be|not|never|see)\b")  # even with a deadline
UNFINISHED = re.compile(r"(?:\?|\b(?:my|our|the|an?|to|with))$")
IN_THE_CALL = re.compile(r"\bin a (?:minute|moment|sec|second|bit)\b|\bmy screen\b|\b(?:now|first|here)\W*$")
TAKEN_BACK = re.compile(
    r"\b(?:instead(?! of)|after all|scratch that|forget (?:that|it)|never ?mind|take that back|no longer"
    r"|change of plans?|changed? (?:my|our) minds?|second thoughts?)\b"
)
DENIED = re.compile(r"\b(?:not|cannot)\b|n't\b")
# A bare "scratch that" is about what was said this recently.
JUST_SAID_SECONDS = 5


def _plain(said: Sentence) -> str:
    return re.sub(r" ?['’]", "'", re.sub(r"\b(?:u[mh]+|erm)\b,? ", "", said.text.lower()))


def decisions(sentences: Sequence[Sentence]) -> list[Sentence]:
    found = [said for said in sentences if DECISION.search(text := _plain(said)) and not UNSETTLED.search(text)]
    return _standing(found, sentences)


def promises(sentences: Sequence[Sentence]) -> list[Sentence]:
    return _standing([said for said in sentences if _is_promise(_plain(said))], sentences)


def open_questions(sentences: Sequence[Sentence]) -> list[Sentence]:
    return [said for said in sentences if OPEN.search(_plain(said))]


def _is_promise(text: str) -> bool:
    if not PROMISE.search(text) or UNFINISHED.search(text):
        return False
    is_plain = PLAIN.match(text)
    for found in PROMISE.finditer(text):
        before, after = text[max(found.start() - 60, 0) : found.start()], text[found.end() : found.end() + 200]
        if UNSETTLED.search(before) or IN_THE_CALL.search(after):
            continue
        dated = any(re.match("by |before |.*tomorrow", each) for each in deadlines.spoken_in(after))
        if TASK.match(after) or (dated and not NO_TASK.match(after)) or (is_plain and not TALKING.match(after)):
            return True
    return False


def _standing(picked: list[Sentence], sentences: Sequence[Sentence]) -> list[Sentence]:
    """Without those that a later remark may have taken back."""
    if not picked:
        return []
    order = {said: at for at, said in enumerate(sentences)}
    doubts = []
    for said in sentences:
        text = _plain(said)
        if (sure := bool(TAKEN_BACK.search(text))) or DENIED.search(text):
            doubts.append((said, sure, _about(TAKEN_BACK.sub(" ", text))))

    def stands(said: Sentence) -> bool:
        about = _about(said.text)
        for later, sure, its in doubts:
            shared = len(about & its)
            if order[later] <= order[said]:
                continue
            if sure and not its and later.line.start - said.line.finish < JUST_SAID_SECONDS:
                return False
            if shared >= 2 and shared >= (min(len(about), len(its)) / 3 if sure else 0.75 * len(about)):
                return False
        return True

    return list(filter(stands, picked))


def _about(text: str) -> set[str]:
    return set(terms(text)) - set(terms(f"{DECIDING} actually sorry wait"))
