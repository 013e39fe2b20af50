"""An agent's answer is read as Markdown, so people's words in one are escaped."""

import re

# Only where a mark could take effect, since a program that reads the answer sees the backslashes.
MARKS = re.compile(
    r"[\\*`~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|<(?=\S)|&(?=#?\w+;)|:(?=[a-z_+-]+:)|(?:^|(?<=^- ))[#>]", re.M
)
ESCAPED = re.compile(r"\\([\\*`~_(<&:#>])")


def escape(text: str) -> str:
    return MARKS.sub(r"\\\g<0>", text)


def unescape(text: str) -> str:
    return ESCAPED.sub(r"\1", text)


def meeting_address(base_url: str) -> str:
    """A pattern for a meeting here, or a line of it, which is safe to open whatever a link's label says."""
    return rf"{re.escape(base_url)}/meetings/[0-9a-f-]{{36}}(?:#line-\d+)?"
