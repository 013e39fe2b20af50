"""A mail's text and its invitation, read within limits."""

import re
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from functools import cached_property
from itertools import count, islice
from typing import Any

from django.utils import timezone

from meetings.text.links import find_link
from triggers.calendar.events import Invite
from triggers.calendar.reading.invites import read_invite
from triggers.email.reading.headers import MAX_BYTES, Mail
from willow.errors import Refusal
from willow.text import one_line, storable, unescape

MAX_DEPTH = 12
MAX_PARTS = 200
MAX_LINES = 250_000
MAX_TEXTS = 10
MAX_TEXT_CHARS = 300_000
MAX_PARAMETERS_CHARS = 4000
CALENDAR_TYPES = ("text/calendar", "application/ics", "text/x-vcalendar")

UNSHOWN = re.compile(r"<(style|script|title)\b[^<>]*>[^<]*", re.I)
TAG = re.compile(r"<(/?)([a-zA-Z!][\w:-]*+)([^<>]*+)>")
HREF = re.compile(r"""href\s*=\s*["']?([^"'\s]+)""", re.I)
# Lines go on only at the same depth of quotation, or an answer below one would become part of it.
FLOWED = re.compile(r"^(>*+)((?<=>) |)(?:(?!-- $).+ \n\1(?!>)\2)+", re.M)
BLOCKS = ("br", "p", "div", "tr", "li", "hr", "blockquote", "h1", "h2", "h3")


class Body:
    def __init__(self, mail: Mail) -> None:
        if len(mail.raw) > MAX_BYTES:
            raise Refusal("It is over the limit of 10 MB. Send it without its attachments.")
        if mail.raw.count(b"\n") > MAX_LINES:
            raise Refusal(f"It is over the limit of {MAX_LINES:,} lines.")
        self.mail, self._root = mail, _parse(mail.raw)

    @cached_property
    def text(self) -> str:
        """What its sender wrote, and whatever they quoted. Attached mails are left out."""
        parts = list(islice(_text_parts(self._root), MAX_TEXTS))
        plain = "\n".join(_decoded(part) for part in parts if part.get_content_subtype() == "plain")
        html = (_from_html(_decoded(part)) for part in parts if part.get_content_subtype() == "html")
        return (plain if plain.strip() else "\n".join(html)).replace("\r\n", "\n").strip()

    @cached_property
    def calendar(self) -> Message | None:
        """The scheduling message itself comes before any file attached beside it."""
        parts = [
            part
            for part in self._root.walk()
            if not part.is_multipart()
            and (part.get_content_type() in CALENDAR_TYPES or (part.get_filename() or "").lower().endswith(".ics"))
        ]
        return min(parts, key=lambda part: not part.get_param("method"), default=None)

    def invite(self) -> Invite | None:
        if (part := self.calendar) is None:
            return None
        texts = (each for each in self._root.walk() if each.get_content_type() in ("text/plain", "text/html"))
        sent = self.mail.date or timezone.now()
        bodies = map(_decoded, islice(texts, MAX_TEXTS))
        return read_invite(_bytes(part), sent=sent, charset=_charset(part), bodies=bodies)


def _parse(raw: bytes) -> Message:
    parts = count(1)

    class Part(Message):
        """Stops the parser at a limit, before it has done the work."""

        depth = 0

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if payload.depth > MAX_DEPTH or next(parts) > MAX_PARTS:
                raise Refusal(f"It is over the limit of {MAX_PARTS} parts, nested at most {MAX_DEPTH} deep.")
            super().attach(payload)

        def set_raw(self, name: str, value: str) -> None:
            if name.lower().startswith("content-"):
                super().set_raw(name, value[:MAX_PARAMETERS_CHARS])

        def get_param(self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True) -> Any:
            """One that cannot be read is missing. Its own charset is ignored: only its ASCII matters here."""
            try:
                value = super().get_param(param, failobj, header, unquote)
            except TypeError, ValueError:
                return failobj
            return value[2] if isinstance(value, tuple) else value

    return BytesParser(Part).parsebytes(raw)


def _text_parts(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.get_payload():
            yield from _text_parts(child)  # type: ignore[arg-type]
    elif part.get_content_maintype() == "text" and part.get_content_disposition() != "attachment":
        yield part


def _bytes(part: Message) -> bytes:
    return data if isinstance(data := part.get_payload(decode=True), bytes) else b""


def _charset(part: Message) -> str:
    charset = part.get_content_charset("utf-8")
    try:
        b"\xff".decode(charset, "replace")
    except LookupError, ValueError:
        return "utf-8"
    return "utf-8" if charset == "us-ascii" else charset


def _decoded(part: Message) -> str:
    text = storable(_bytes(part)[:MAX_TEXT_CHARS].decode(_charset(part), "replace"))
    if str(part.get_param("format")).lower() == "flowed":  # where a line that ends in a space goes on
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = FLOWED.sub(lambda lines: lines[0].replace(f" \n{lines[1]}{lines[2]}", space), text.replace("\r\n", "\n"))
    return text


def _from_html(html: str) -> str:
    """Enough to read a question by: line breaks, quotations, and the meeting links behind buttons."""
    depth = 0

    def replace(tag: re.Match[str]) -> str:
        nonlocal depth
        if tag[2].lower() == "blockquote":
            depth = max(depth + (-1 if tag[1] else 1), 0)
        if (href := HREF.search(tag[3])) and find_link(href[1]):
            return f" {href[1]} "
        return "\n" + "> " * bool(depth) if tag[2].lower() in BLOCKS else ""

    text = TAG.sub(replace, " ".join(UNSHOWN.sub("", html).split()))
    text = storable(unescape(text))
    return "\n".join(line for line in map(one_line, text.split("\n")) if line not in ("", ">"))
