"""Makes an answer fit a meeting's chat: plain text, in at most three messages."""

import re

MAX_PARTS = 3

MARKDOWN = [
    (re.compile(r"^ {0,3}(```.*|#{1,6} +|> ?)", re.M), ""),
    (re.compile(r"^( *)[*+] +", re.M), r"\1- "),
    (re.compile(r"!?\[([^\[\]\n]+)\]\((https?://[^\s()]+)\)"), r"\1 (\2)"),
    (re.compile(r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]+)(?<=\S)\1(?![\w*])"), r"\2"),
    (re.compile(r"`([^`\n]+)`"), r"\1"),
    (re.compile(r"\n{3,}"), "\n\n"),
]
SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*(?=\s)|[。！？]|\n")
SPACE = re.compile(r"\s")


def defuse(text: str) -> str:
    """Teams would render a tag, and a provider's firewall refuses one."""
    return re.sub(r"<(?=[A-Za-z/!?])", "‹", text)


def plain(text: str) -> str:
    for pattern, replacement in MARKDOWN:
        text = pattern.sub(replacement, text)
    return defuse(text).strip()


def length(text: str) -> int:
    """In UTF-16 units, the strictest way that a service might count."""
    return len(text.encode("utf-16-le")) // 2


def _head(text: str, limit: int) -> str:
    return text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", errors="ignore")


def shorten(text: str, limit: int) -> str:
    return text if length(text) <= limit else _first_part(text, limit - 2) + " …"


def _first_part(text: str, limit: int) -> str:
    """The most that fits and ends a sentence; failing that, a word."""
    head = _head(text, limit)
    for boundary in (SENTENCE_END, SPACE):
        if ends := [found.end() for found in boundary.finditer(text, 0, len(head) + 1) if found.end() <= len(head)]:
            return text[: ends[-1]].rstrip()
    return head


def split(text: str, limit: int) -> list[str]:
    parts: list[str] = []
    rest = text.strip()
    while length(rest) > limit and len(parts) < MAX_PARTS - 1:
        parts.append(_first_part(rest, limit))
        rest = rest[len(parts[-1]) :].lstrip()
    return [*parts, shorten(rest, limit)] if rest else parts
