"""Decides whether a chat message mentions the agent, and what it asks."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from html.parser import HTMLParser

import regex

from meetings.text.services import Service
from willow.text import one_line

# Private-use characters stand around a Teams mention while its HTML is read as text.
OPEN, CLOSE = "\ue000", "\ue001"
MARKS = regex.compile(f"[{OPEN}{CLOSE}]")
SPAN = regex.compile(f"{OPEN}([^{OPEN}{CLOSE}]*+){CLOSE}")
SPAN_RUN = regex.compile(rf"{SPAN.pattern}(?:\s*+{SPAN.pattern})*+")
INVISIBLE = regex.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# Normalizing a pile of accents takes quadratic time, and no script has one this high.
PILE_OF_MARKS = regex.compile(r"(\p{M}{30})\p{M}++")
# What Teams adds to a guest's name.
LABEL = r"\((?:unverified|guest|external)\)"
# Scripts written without spaces, in which a letter right after the name does not make it a longer name.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
# Zoom writes a reply or a reaction as plain text in its sender's language: a few words around the start of the
# other message. What tells them from typed text is that the quotation is cut short, or holds a mention.
FEW_WORDS = r'[^"“„«「@＠\n]{0,40}+'
QUOTATION = r'["“„«「](?:.{0,200}?(?:\.\.\.|…)|[^\n]{0,100}?[@＠][^\n]{0,100}?)\s?["”“»」]'
ZOOM_QUOTE = regex.compile(
    rf'\A(?:Replying to ["“].{{0,200}}?["”]|{FEW_WORDS}{QUOTATION}{FEW_WORDS})\s*?\n'
    rf'|\A(?:Reacted to|Removed an? \S+ (?:reaction )?from) ["“].*'
    rf"|\A(?=.{{0,300}}?\p{{Extended_Pictographic}}){FEW_WORDS}{QUOTATION}{FEW_WORDS}\Z",
    regex.S,
)
INLINE_TAGS = {"a", "at", "b", "code", "em", "i", "s", "span", "strong", "u"}
MAX_NAME_WORDS = 12


@dataclass(frozen=True)
class ChatText:
    text: str
    # None unless the agent is mentioned.
    question: str | None


def read_chat(agent_name: str, service: str, text: str, others: Iterable[str] = ()) -> ChatText:
    """`others` are the names in the room, so that "@Max Weber" is not taken for an agent called Max."""
    text = MARKS.sub("", text)
    if service == Service.MICROSOFT_TEAMS:
        text = _TeamsText().read(text)
    elif service == Service.ZOOM:
        text = ZOOM_QUOTE.sub("", text)
    text = unicodedata.normalize("NFC", PILE_OF_MARKS.sub(r"\1", INVISIBLE.sub("", text)))
    plain = one_line(MARKS.sub("", text))

    @cache
    def longer_names() -> tuple[str, ...]:
        return tuple(name for name in map(bare_name, others) if len(name) > len(bare_name(agent_name)))

    def drop_unless_longer(mention: regex.Match[str]) -> str:
        following = mention.string[mention.start() : mention.start() + 200]
        capital_follows = regex.match(r"\s\p{Lu}", mention.string, pos=mention.end())
        return mention[0] if capital_follows and bare_name(following).startswith(longer_names()) else " "

    without_spans = SPAN_RUN.sub(lambda run: _drop_span(agent_name, run[0]), text)
    rest = _typed_mention(agent_name).sub(drop_unless_longer, without_spans)
    if rest == text:
        return ChatText(plain, None)
    question = regex.sub(r" (?=[,，])", "", one_line(MARKS.sub("", rest)))
    return ChatText(plain, question.strip(" ,:，：、"))


def bare_name(name: str) -> str:
    """A display name, for comparing: without case, spaces, or the label that Teams adds."""
    return regex.sub(rf"\s|^[@＠]|{LABEL}", "", unicodedata.normalize("NFC", name).casefold())


@lru_cache(maxsize=1024)
def _typed_mention(agent_name: str) -> regex.Pattern[str]:
    name = r"[\s_-]*+".join(regex.escape(word) for word in unicodedata.normalize("NFC", agent_name).split())
    name = regex.sub("['’]", "['’]", name)  # phones curl an apostrophe
    not_in_address = r"(?<![\p{Latin}0-9_/=])"
    not_longer = rf"(?![[\w\p{{M}}]--[{UNSPACED}]]|[.@'’-][a-z0-9])"
    return regex.compile(rf"{not_in_address}[@＠]{name}{not_longer}(?:\s{LABEL})?", regex.I | regex.V1)


def _drop_span(agent_name: str, run: str) -> str:
    """Teams may write a name as one span or as one for each word, and people's names side by side."""
    spans = [span.strip() for span in SPAN.findall(run) if bare_name(span)]
    wanted = bare_name(agent_name)
    for first in range(len(spans)):
        for last in range(first, min(first + MAX_NAME_WORDS, len(spans))):
            if bare_name("".join(spans[first : last + 1])) != wanted:
                continue
            neighbours = spans[max(first - 1, 0) : first] + spans[last + 1 : last + 2]
            # A one-word name beside another single word is half of a person's name.
            if " " in agent_name or all(" " in neighbour for neighbour in neighbours):
                return " ".join(["", *spans[:first], *spans[last + 1 :], ""])
    return run


class _TeamsText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.quote_depth = 0
        self.span_is_mention: list[bool] = []

    def read(self, html: str) -> str:
        # Teams sends unformatted text as it was typed, where "a <b" is no tag.
        html = regex.sub(r"<(?!/?[A-Za-z][^<>]*+>)", "&lt;", html)
        self.feed(regex.sub(r"&(?=#\d{10})", "&amp;", html))  # no character, and too long a number for the parser
        self.close()
        return "".join(self.parts)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.quote_depth += tag == "blockquote"
        if tag in ("span", "at"):
            self.span_is_mention.append(tag == "at" or (dict(attrs).get("itemtype") or "").endswith("/Mention"))
            self.handle_data(OPEN * self.span_is_mention[-1])
        elif tag not in INLINE_TAGS:
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        self.quote_depth -= tag == "blockquote" and self.quote_depth > 0
        if tag in ("span", "at") and self.span_is_mention:
            self.handle_data(CLOSE * self.span_is_mention.pop())
        elif tag not in INLINE_TAGS:
            self.handle_data("\n")

    def handle_data(self, data: str) -> None:
        if not self.quote_depth:
            self.parts.append(data)
