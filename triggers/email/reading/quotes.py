"""Tells what a sender wrote from what they quoted or forwarded."""

import re
from functools import cache
from typing import Any

MAX_CHARS = 20_000
MAX_LINE_CHARS = 300
LANGUAGES = ["en", "de", "es", "fr", "it", "ja", "nl", "pl", "sv"]
QUOTE = re.compile(r"^(?:-- ?$|-{2,} ?(?:Forwarded|Original) \w+ ?-{2,}|Begin forwarded message:)", re.M | re.I)
SENT_AT = re.compile(r"^[> *]*(?:(?:Date|Sent|Datum|Gesendet|Envoyé) ?:.*|On .{1,300} wrote:)$", re.M)
# The library's idea of a signature takes in "Thanks, and what about the price?".
SIGN_OFF = re.compile(
    r"\n(?:(?:best|kind|warm) (?:regards|wishes)|regards|thanks|thank you|best|cheers)[,.!]? *\n", re.I
)


def split(text: str) -> tuple[str, str]:
    """The sender's own words, and the rest."""
    text = text[:MAX_CHARS]
    lines = text.split("\n")
    # The library's patterns are slow on long lines, and no line that opens a quotation is long.
    short = "\n".join(line if len(line) <= MAX_LINE_CHARS else "text" for line in lines)
    opening = _quotation_header().search(short)
    own = "\n".join(lines[: short.count("\n", 0, opening.end() - len(opening[0].lstrip()))]) if opening else text
    for mark in (QUOTE, SIGN_OFF):
        own = own[: found.start()] if (found := mark.search(own)) else own
    rest = text[len(own) :]
    if not own.strip() and rest.count("\n>"):  # an answer written below the quotation
        own = rest[rest.index("\n>") :]
    return "\n".join(line for line in own.split("\n") if not line.startswith(">")).strip().rstrip("_\n"), rest.strip()


def forwarded(rest: str) -> str:
    """A forwarded mail without the lines that say when it was sent, which would be taken for the meeting's time."""
    return SENT_AT.sub("", rest).strip()


@cache
def _quotation_header() -> Any:
    from mailparser_reply import EmailReplyParser

    return EmailReplyParser(languages=LANGUAGES).read("").HEADER_REGEX
