"""What commands print. It imports nothing of Willow's, so that `willow bridge` starts at once."""

import re

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def printable(text: str) -> str:
    """Spells out the codes that a terminal would obey. JSON keeps its value."""
    return CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text)
