"""Tells what a sender wrote from what they quoted or forwarded."""

import re
from functools import cache
from typing import Any

MAX_CHARS = 20_000
MAX_LINE_CHARS = 300
LANGUAGES = ["en", "de", "es", "fr", "it", "ja", "nl", "pl", "sv"]
QUOTE = re.compile(r"^(?:-- ?$|-{2,} ?(?:Forwarded|Original) \w+ ?-{2,}|Begin forwarded message:)", re.M | re.I)
SENT_AT = re.compile(r"^[> *]*(?:(?:Date|Sent|Datum|Gesendet|Envoyé) ?:.*|On .{1,300} wrote:)$", re.M)
# A closing, then a name. The library's idea of a signature also takes in "Thanks, and what about the price?".
SIGN_OFF = re.compile(
    r"\n(?i:(?:best|kind|warm) (?:regards|wishes)|regards|thanks|thank you|best|cheers)[,.!]? *\n\n?"
    r"(?:[A-ZÀ-Þ][\w'.-]{0,30} ?){1,3}$",
    re.M,
)
RULED_LINE = re.compile(r"\n_{10,}\Z")


def split(text: str) -> tuple[str, str]:
    """The sender's own words, and the rest."""
    text = text[:MAX_CHARS]
    lines = text.split("\n")
    # The library's patterns are slow on long lines, and no line that opens a quotation is long.
    short = "\n".join(line if len(line) <= MAX_LINE_CHARS else "text" for line in lines)
    opening = _quotation_header().search(short)
    own = "\n".join(lines[: short.count("\n", 0, opening.end() - len(opening[0].lstrip()))]) if opening else text
    own = _before_marks(own)
    rest = text[len(own) :]
    if not own.strip() and "\n>" in rest:  # an answer written below the quotation
        own = _before_marks(rest[rest.index("\n>") :])
    own = "\n".join(line for line in own.split("\n") if not line.startswith(">")).strip()
    return RULED_LINE.sub("", own).strip(), rest.strip()


def forwarded(rest: str) -> str:
    """A forwarded mail without the lines that say when it was sent, which would be taken for the meeting's time."""
    return SENT_AT.sub("", rest).strip()


def _before_marks(text: str) -> str:
    return text[: min((found.start() for mark in (QUOTE, SIGN_OFF) if (found := mark.search(text))), default=None)]


@cache
def _quotation_header() -> Any:
    from mailparser_reply import EmailReplyParser

    return EmailReplyParser(languages=LANGUAGES).read("").HEADER_REGEX
