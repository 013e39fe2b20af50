"""Small helpers for text that came from outside."""

import hashlib
import html
import re
from typing import Annotated

from pydantic import AfterValidator

# PostgreSQL cannot store NUL, and UTF-8 cannot carry half a surrogate pair.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """For text whose sender cannot be asked to correct it, such as speech."""
    return text if text.isprintable() else UNSTORABLE.sub("", text)


def unescape(text: str) -> str:
    """HTML's entities as characters. Python refuses a number of thousands of digits; eight already name nothing."""
    return html.unescape(re.sub(r"&#0*([0-9]{1,8})[0-9]*", r"&#\1", text))


def _refuse_unstorable(text: str) -> str:
    if UNSTORABLE.search(text):
        raise ValueError("must not contain NUL bytes or unpaired surrogates")
    return text


Text = Annotated[str, AfterValidator(_refuse_unstorable)]


def one_line(text: str) -> str:
    return " ".join(text.split())


# For a name or a title, which a line break would turn into something else.
Line = Annotated[Text, AfterValidator(one_line)]


def digest(*parts: object) -> str:
    """A short, stable stand-in for values that are long or must not be stored."""
    return hashlib.blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=16).hexdigest()
