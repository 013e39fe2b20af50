"""Reads what a member wants of an agent with no model. It is sure only when it knows every word."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from meetings.text.languages import codes_by_name
from meetings.text.links import Link, find_links, without_links
from meetings.text.times import MONTH, WEEKDAY, When, read_time
from willow.text import one_line

GREETING = r"hi|hey|hello|dear|good (?:morning|afternoon|evening)|thanks|thank you|thx|cheers"
COURTESY = re.compile(
    rf"\b(?:(?:{GREETING})(?: there| a lot)?|ok|okay|actually|please|pls|plz|kindly|just|also|sorry|^no(?=,)"
    r"|(?:can|could|would|will) you|you can|i(?:'d| would)? (?:like|need|want) you to|here(?:'s| is))\b|[🙏👍🙂😊]"
)
GO = r"join|attend|(?:hop|jump) (?:on|in|into)|dial (?:in|into)|come to|sit in"
THE_CALL = r"(?:the|this|that|our|my) (?:call|meeting|link|one)"
IT = rf"(?: (?:{THE_CALL}|it|that|this))?"
DO_NOT = r"(?:you )?(?:(?:don'?t|do not)(?: (?:need|have) to)?|needn'?t|shouldn'?t|no need to)"
IT_IS = rf"(?:(?:{THE_CALL}|it)(?:'s| is| was| has)?(?: been)? )?"
# The words that suggest each wish. Those in capitals are only hints, which lead to a question.
VERBS = {
    "MOVE": rf"{DO_NOT} (?:{GO}) (?:before|until)|{IT_IS}moved|delay|it(?:'s| is| starts) (?:now )?at",
    "CANCEL": rf"never ?mind|stop(?! rec)|{IT_IS}(?:cancell?ed|called off)",
    "status": r"are you (?:in|there|on|still|recording|coming|joining)|(?:did|have) you (?:join|joined|get in)"
    r"|status(?! \w)",
    "search": r"search(?: (?:in |through )?(?:all |my |our |the |past )*+meetings)?(?: for)?",
    "move": r"move|reschedule|make (?:it|that)|push|change|postpone",
    "leave": r"leave|hang up|drop off|stop recording",
    "cancel": rf"cancel|skip|{DO_NOT} (?:{GO}|come)",
    "join": GO,
}
VERB = "|".join(rf"(?P<{name}>{pattern})\b" for name, pattern in VERBS.items())
# All that a message may hold besides courtesy, a link and a time. Those need no verb.
WHOLE = {
    "move": rf" (?:{VERBS['move']}){IT}(?: to| for)?(?: on)?(?: instead)?",
    "leave": rf" (?:{VERBS['leave']})(?: {THE_CALL})?",
    "cancel": rf" (?:{VERBS['cancel']}){IT}(?: anymore| after all)?",
    "join": rf"(?: (?:{GO}|{THE_CALL}|it|this|that|us|me|here|in|on|at|for|via|link|again|instead|and take notes))*+",
    "": r"(?: on| at| link| the link| instead)*+",
}
YES = re.compile(r"(?:\W*+(?:yes|yep|yeah|sure|correct|confirm|do it|do|go ahead)\b)++\W*")
# What a call is named, and what to do in it, may be in any words but those that could change whether or when.
FREE = re.compile(
    r"\b(?:the|this|our|my) (?:[\w-]+ ){0,3}?(?:call|meeting|sync|stand-?up|review|demo|interview|zoom|meet|teams)\b"
    r"(?: call| meeting)?|\b(?:and|to) (?:take|watch|listen|note|find out|ask|send|summari[sz]e|record)\b[^.,;:!?]*"
)
IN_LANGUAGE = re.compile(
    r"(?P<of_the_notes>\b(?:notes|summar\w+)(?: \w+){0,3}? )?"
    r"\b(?:(?:it(?:'s|'ll be| is| will be) )?in|(?:we|they)(?:'ll)? speak) "
    r"(?:(?:american|austrian|brazilian|british|canadian|european|mexican|swiss) )?(?P<name>[a-z]{4,})\b"
)
QUALIFIES = re.compile(
    rf"\b(?:\d|{WEEKDAY}|{MONTH}|to(?:day|night|morrow)|tmr|(?:mid|after)?(?:noon|night|day)|morning|evening|lunch|late"
    r"|next|upcoming|week|month|daily|every|hour|min(?:ute)?s?\b|o'?clock|soon|after|before|until|when|once|if\b|unless"
    r"|[ap]m\b|eo[bdw]\b|cob\b|(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b|first|confirm"
    r"|not?\b|never|only|cancel|postpon|resched|(?:in|at) (?!the\b))|n't\b"
)


class Wish(NamedTuple):
    # Those that its words suggest, in order.
    verbs: list[str]
    links: list[Link]
    when: When
    # Whether no word is left over.
    understood: bool
    is_question: bool
    # What follows the first verb.
    rest: str
    # What the call is held in, if they said.
    language: str = ""

    @property
    def verb(self) -> str:
        return self.verbs[0] if self.verbs else ""


def speaks_of_time(text: str) -> bool:
    return bool(QUALIFIES.search(text.casefold()))


def is_yes(text: str, names: Sequence[str]) -> bool:
    return "?" not in text and bool(YES.fullmatch(_plain(text, names)))


def read_wish(
    text: str, now: datetime, names: Sequence[str] = (), booked: datetime | None = None, *, amended: bool = False
) -> Wish:
    """`names` are the agent's and the member's. Lines that open with ">" are someone else's, and hold no wish."""
    own, quoted = re.sub(r"(?m)^>.*", "", text), "\n".join(re.findall(r"(?m)^>(.*)", text))
    links = list({(link.service, link.room): link for link in list(find_links(own)) or find_links(quoted)}.values())
    words, theirs = _plain(own, names), _plain(quoted, ())
    # Without a link, "Did Tom leave?" is a question about the meeting.
    found = list(re.finditer(rf"\b(?:{VERB})" if links else rf"(?:^|[.,;:!?])[^\w.,;:!?]*+(?:{VERB})", words))
    verbs = [str(each.lastgroup) for each in found]
    verb, rest = (verbs[0], words[found[0].end() :]) if found else ("", "")
    language = ""
    for named in IN_LANGUAGE.finditer(words if links else ""):
        if not named["of_the_notes"] and (language := codes_by_name().get(named["name"], "")):
            words = words.replace(named[0], " ")
            break
    if verb == "join":
        words = FREE.sub(lambda free: free[0] if QUALIFIES.search(free[0]) else " ", words)
    when = read_time(f"{words} {theirs}".strip(), now, booked, latest=amended or verb.lower() == "move")
    left = "".join(f" {word}" for word in re.findall(r"[^\s.,;:!?()<>*_\"`@–—-]+", when.rest))
    known = verb in WHOLE and re.fullmatch(WHOLE[verb], left)
    other_address = len(re.findall(r"https?://", own)) > len(list(find_links(own)))
    musing = verb in ("cancel", "leave") and "?" in words and not re.search(r"\b(?:you|please)\b", own, re.I)
    understood = bool(known and len(links) < 2 and not (theirs or other_address or musing) and (verbs or not quoted))
    return Wish(list(map(str.lower, verbs)), links, when, understood, "?" in words, rest, language)


def _plain(text: str, names: Sequence[str]) -> str:
    text = one_line(without_links(text).casefold().replace("’", "'").replace("\n\n", " . "))
    for name in filter(None, names):
        text = re.sub(rf"(?:^@?|@|\b({GREETING})[ ,.!]{{1,4}}){re.escape(name.casefold())}\b", r"\1", text)
    return one_line(COURTESY.sub(" ", re.sub(r"\b1[:-]1\b", "call", text)))
