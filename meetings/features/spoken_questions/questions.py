"""Decides whether something said aloud asks the agent a question. It reads English, with or without punctuation.

Talking about the agent is far more common than talking to it. So the name must stand where one calls a person, before
or after a request, and a request is known by its word order: "can you", but not "can do".
"""

import re
from collections.abc import Collection, Iterator

from meetings.features.spoken_questions.names import find_name, letters
from meetings.text.commands import read_command
from meetings.text.words import ANNOTATION, SENTENCE_END
from willow.text import one_line

MAX_CHARS = 4000
WORD = re.compile(r"\w+(?:['’-]\w+)*")

FILLER = (
    r"(?:hey|hi|hello|ok|okay|so|and|but|um+|uh+|erm?|oh|well|yeah|yes|no|right|alright|all right|now|actually|also"
    r"|sorry|excuse me|thanks|great|good|cool|wait|hang on|by the way|then|just|please|anyway"
    r"|(?:i have |i've got )?(?:a |one |another |one more )?(?:quick )?question(?: for(?: you)?)?)"
)
LEAD = rf"(?:{FILLER}\b[\s,.:;–—-]*+)*+"
AUX = r"(?:(?:is|are|was|were|do|does|did|has|have|had|could|would|should)(?:n't)?|can|can't|will|won't|shall|am)"
PERSON = r"(?:you|we|i|he|she|they|there|any(?:one|body)|some(?:one|body)|every(?:one|body))"
WH = r"(?:what|when|where|who|whose|why|which|how)"
ORDER = (
    r"(?:(?:tell|remind|give|show|help|send|get|catch|walk) (?:us|me)|summari[sz]e|recap|sum up|list|look up|explain"
    r"|repeat|translate|find|check|search|read (?:back|out|us|me)|note (?:that|down)"
    r"|(?:take|make) a note|write (?:that )?down)"
)
WONDER = r"(?:i(?:'d like| would like| need| want) (?:to know|you to)|i was wondering|any idea|remember wh\w+)"
# "Who owns that" asks, where "what we need" only begins a statement.
OPEN_QUESTION = (
    rf"{WH}(?:'s|'re|'d| about| else| happen\w+|(?: (?!{PERSON}\b|it\b|th(?:e|at|is)\b)[\w']+){{0,3}} {AUX})"
)
WHO = rf"who (?!{PERSON}\b)\w+"

# With no pause after the name, only what could not go on a sentence about the agent.
SURE_REQUEST = re.compile(rf"{LEAD}(?:{AUX} {PERSON}|{OPEN_QUESTION}|{WHO}|{ORDER}|{WONDER})\b")
REQUEST = re.compile(rf"{SURE_REQUEST.pattern}|{LEAD}(?:did|does|do|are|were) ")
ONLY_LEAD = re.compile(rf"\W*+{LEAD}")
PAUSE = re.compile(r"\s*+[,.:;!?…–—-]")
PAUSE_BEFORE = re.compile(rf"[,:;…–—]\s*+{LEAD}$|\b(?:hey|okay|ok) $")
# "Willow, which we bought last year, is ..."
ASIDE = re.compile(r"(?:which|who|whose)\b[^?]*,[^?]*$")
REPORTED = re.compile(
    r"[\"“]|\b(?:say|says|said|saying|ask(?:ed|s|ing)?(?: it)?|like|go|goes|type|example)\W*+(?:(?:hey|ok|okay)\W++)?$"
)
# "Have you met our notetaker, Willow?" and "Is it Priya, Tom, Willow?"
NOT_CALLING = re.compile(
    r"\b(?:bot|agent|assistant|note ?taker|tool|thing|one|ai|called|named?|friend|colleague|or|and)\W*$"
)
TAKES_AN_OBJECT = re.compile(
    rf"\b(?:{AUX}|a|an|the|this|our|my|your|their|his|her|to|of|for|with|without|from|by|at|in|on|about|than|as|if|not"
    r"|use|uses|using|used|tell|told|give|gave|let|invite|add|remove|call|see|seen|know|met|hear|try|tried|need|want"
    r"|trust|think|mute|thank|be|\w+ed|who's|that's|it's|where's|what's) $"
)
TO_A_LISTENER = re.compile(rf" (?:(?:can|could|would|will) you|(?:tell|remind|give|show) (?:us|me)|{OPEN_QUESTION})\b")
CALLING_LAST = re.compile(r"\b(?:(?:do|did|would) you (?:think|say|reckon|suggest)|please|for (?:us|me)) $")
CHECKING_IN = re.compile(r"(?:,|^)\s*+(?:right|okay|ok|yeah|no|huh|you know|you see|\w+n't (?:it|we|they|you))\?$")


def read_speech(agent_name: str, text: str, *, alone: bool = False, others: Collection[str] = ()) -> str | None:
    """The question, if there is one. `alone` is for the only person in the call; `others` are the names in it."""
    said = one_line(ANNOTATION.sub(" ", text[-MAX_CHARS:])).replace("’", "'")
    said = re.sub(r" (?=[,.?!])", "", said)
    words = list(WORD.finditer(said))
    for first, end in find_name(agent_name, [letters(word[0]) for word in words], others):
        if words[end - 1][0].lower().endswith("'s") and not agent_name.endswith("s"):
            continue
        before, after = SENTENCE_END.split(said[: words[first].start()])[-1], said[words[end - 1].end() :]
        if question := _called_first(before, after) or _called_last(before, after):
            return question
        if not re.search("[,.?!]", said) and (question := _called_without_punctuation(before, after)):
            return question
    return next(_unaddressed(said), None) if alone else None


def _called_first(before: str, after: str) -> str | None:
    before, paused = before.lower(), bool(PAUSE.match(after))
    opens = ONLY_LEAD.fullmatch(before)
    if REPORTED.search(before) or not (opens or (PAUSE_BEFORE.search(before) and not NOT_CALLING.search(before))):
        return None
    question = after.lstrip(" ,.:;!?…–—-")
    sentence = SENTENCE_END.split(question)[0].lower()
    if opens and read_command(question):
        return question
    if opens and paused and ONLY_LEAD.fullmatch(sentence):  # "Willow, quick question. What ..."
        sentence = " ".join(SENTENCE_END.split(question)[:2]).lower()
    if ASIDE.match(sentence):
        return None
    if not paused:
        return question if SURE_REQUEST.match(sentence) else None
    # After a full stop the name may have been an answer, and the question may be for someone else.
    asks = opens and not after.startswith(".") and _ends_asking(sentence)
    return question if asks or REQUEST.match(sentence) else None


def _called_last(before: str, after: str) -> str | None:
    if not re.match(r"(?:,? please)?(?:[?.!]|$)", after):
        return None
    question, sentence = before.rstrip(" ,"), before.lower()
    if REPORTED.search(sentence) or NOT_CALLING.search(sentence):
        return None
    if not (sentence.endswith(", ") or CALLING_LAST.search(sentence)):
        return None
    asks = REQUEST.match(sentence) or ("?" in after[:10] and re.match(rf"{LEAD}(?:{AUX}|{WH}|any\w*)\b", sentence))
    return f"{question}{'?' * ('?' in after[:10])}" if asks else None


def _called_without_punctuation(before: str, after: str) -> str | None:
    """Nothing sets the name off, so it counts only where the word before it could not take it as its object."""
    if not before or TAKES_AN_OBJECT.search(before.lower()) or REPORTED.search(before) or NOT_CALLING.search(before):
        return None
    if not after:
        return before.strip() if SURE_REQUEST.match(before.lower()) else None
    return after.strip() if TO_A_LISTENER.match(after.lower()) else None


def _ends_asking(sentence: str) -> bool:
    return sentence.endswith("?") and not CHECKING_IN.search(sentence)


def _unaddressed(said: str) -> Iterator[str]:
    sentences = SENTENCE_END.split(said)
    for number, sentence in enumerate(map(str.lower, sentences)):
        unpunctuated = not sentence.endswith((".", "!", "?"))
        if sentence.count(" ") >= 2 and (_ends_asking(sentence) or (unpunctuated and SURE_REQUEST.match(sentence))):
            yield " ".join(sentences[number:])
