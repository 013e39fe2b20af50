"""To and from mrkdwn, Slack's own markup."""

import html
import re
from collections.abc import Iterator

from django.conf import settings

from meetings.text.markdown import ESCAPED, meeting_address
from willow.text import storable, unescape

JOINER = "\u2060"  # invisible
FENCE = "```"
ADDRESS = re.compile(r"https?://(?:(?!&[lg]t;)[^\s|`*\u2060])+")
EMOJI = re.compile(r":(?=(?!\d\d:)[a-z0-9_+'-]+:)", re.I)  # its opening colon; a time of day is none
MAX_LINK_CHARS = 1400  # so that a link always fits in one piece of a split
CODE = r"```.*?```|`[^`\n]+`"
# While Markdown is converted, a mark that was escaped is moved up by this much, among the private-use characters.
ASIDE = 0xF0000
PUT_BACK = str.maketrans(
    {ASIDE + ord(mark): f"{JOINER}{mark}{JOINER}" for mark in "*_~`:"}
    | {ASIDE + ord(mark): html.escape(mark) for mark in "\\(<&#>"}
)
MARKDOWN = [
    (re.compile(r"^( *)[-*+] +", re.M), r"\1• "),
    (re.compile(r"^#{1,6} +\**([^*\n]+)\**$", re.M), r"**\1**"),
    (re.compile(r"(?<![\w*])\*(?=\S)([^*\n]+)(?<=\S)\*(?![\w*])"), r"_\1_"),
    (re.compile(r"\*\*(?=\S)([^*\n]+)\*\*"), r"*\1*"),
    (re.compile(r"~~([^~\n]+)~~"), r"~\1~"),
    (re.compile(r"^&gt; ", re.M), "> "),
    # The address is shown, so that a label cannot hide where a link leads.
    (re.compile(r"\[([^\[\]\n]+)\]\((https?://[^\s()]+)\)"), r"\1 (\2)"),
    # Slack has no tables; in fixed width the columns still line up.
    (re.compile(r"^\|.*\|(?:\n\|.*\|$)+", re.M), rf"{FENCE}\n\g<0>\n{FENCE}"),
]


def read(text: str, bot_user_id: str = "", bot_name: str = "") -> str:
    """A post as its author typed it, less the mention that opens or closes it."""

    def plain(found: re.Match[str]) -> str:
        target, _, label = found[1].partition("|")
        if target == f"@{bot_user_id}":
            return f"@{bot_name}"
        if target.startswith(("@", "#")):
            return target[0] + (label or target[1:])
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        return target.removeprefix("mailto:")  # a link's label may say anything

    mention = rf"<@{re.escape(bot_user_id)}(?:\|[^<>]*)?>"
    text = re.sub(rf"^\s*{mention}[\s,:]*|{mention}\s*$", "", text)
    text = re.sub(r"<([^<>]*)>", plain, text)
    return storable(re.sub("&(amp|lt|gt);", lambda entity: unescape(entity[0]), text)).strip()


def escape(text: str) -> str:
    """What comes out can ping nobody."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@(?=(channel|here|everyone|group)(?![^\W_]))", f"@{JOINER}", text, flags=re.I)


def literal(text: str) -> str:
    """As `escape`, and an asterisk stays an asterisk, and `:key:` is no picture."""
    text = EMOJI.sub(f":{JOINER}", escape(text))
    return re.sub(r"(?<![\w/])[*_~`](?=\S)", rf"{JOINER}\g<0>{JOINER}", text)


def from_markdown(text: str) -> str:
    def aside(found: re.Match[str]) -> str:
        return chr(ASIDE + ord(found[1])) if found[1] else found[0]

    text = re.sub(f"{ESCAPED.pattern}|{CODE}", aside, text, flags=re.S)
    runs = re.split(f"({CODE})", escape(text), flags=re.S)
    to_a_meeting = re.compile(rf"\[([^\[\]\n]{{1,200}})\]\(({meeting_address(settings.BASE_URL)})\)")
    for pattern, replacement in [(to_a_meeting, r"<\2|\1>"), *MARKDOWN]:
        runs[::2] = [pattern.sub(replacement, prose) for prose in runs[::2]]
    return "".join(runs).translate(PUT_BACK)


def with_links(mrkdwn: str) -> str:
    def linked(found: re.Match[str]) -> str:
        address = found[0].rstrip(".,:!?)]'\"_~")
        return found[0] if len(address) > MAX_LINK_CHARS else f"<{address}>{found[0][len(address) :]}"

    return ADDRESS.sub(linked, mrkdwn)


def split(mrkdwn: str, limit: int) -> Iterator[str]:
    """Pieces of at most `limit`, parted at a line or a word where there is one, and never inside a link or entity."""
    start, in_code = 0, False
    while start < len(mrkdwn):
        piece = mrkdwn[start : start + limit - 2 * len(FENCE)]
        if start + len(piece) < len(mrkdwn):
            half = len(piece) // 2
            piece = piece[: piece.rfind("\n", half) + 1 or piece.rfind(" ", half) + 1 or None]
            piece = re.sub(r"(<[^<>]*|&\w*|`+)\Z", "", piece) or piece
        start += len(piece)
        reopened, in_code = in_code, in_code != bool(piece.count(FENCE) % 2)
        if piece.strip():
            yield FENCE * reopened + piece.strip("\n") + FENCE * (in_code and start < len(mrkdwn))
