"""A mail's headers. Everything here is only what the mail claims."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import MessageError
from email.header import decode_header, make_header
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import cached_property

from willow.errors import Refusal
from willow.text import one_line, storable

MAX_BYTES = 10 * 1024 * 1024
MAX_HEADER_BYTES = 128 * 1024
MAX_ENCODED_CHARS = 8000
ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,8}", re.ASCII)
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,500}>")
# A second one of these could show one thing to a signature and another to Willow.
SINGLE = ("from", "sender", "to", "cc", "subject", "date", "message-id", "content-type")
# Python's parser also ends a line at a lone CR, and the headers at a line that is none. A signature's checker does not.
HEADER_LINE = re.compile(rb"(?:[!-9;-~]+:|[ \t])[^\r]*\r?|\r?")
MBOX_LINE = re.compile(rb"\AFrom [^\s:][^\r\n]*\r?\n")


class Mail:
    def __init__(self, raw: bytes) -> None:
        self.raw = raw
        end = re.search(rb"\n\r?\n|\Z", raw[: MAX_HEADER_BYTES + 1])
        if not end or end.start() > MAX_HEADER_BYTES:
            raise Refusal("Its headers are over the limit of 128 KB.")
        self._head = raw[: end.end()]
        self._headers = HeaderParser().parsestr(storable(self._head.decode(errors="replace")))

    def header(self, name: str) -> str:
        return one_line(self._headers.get(name, ""))

    def all(self, name: str, *, unfolded: bool = True) -> list[str]:
        return [one_line(value) if unfolded else value for value in self._headers.get_all(name, [])]

    def has(self, name: str) -> bool:
        return name in self._headers

    def addresses(self, *names: str) -> list[str]:
        written = [value for name in names for value in self.all(name)]
        # Comments in an address can be nested without end.
        with suppress(RecursionError):
            found = (address.lower() for value in written for _, address in getaddresses([value]))
            return list(
                dict.fromkeys(address for address in found if len(address) < 255 and ADDRESS.fullmatch(address))
            )
        return []

    @cached_property
    def author(self) -> str:
        """Empty unless there is exactly one."""
        found = self.addresses("from")
        with suppress(RecursionError):
            if len(found) == 1 == len(getaddresses(self.all("from"))):
                return found[0]
        return ""

    @property
    def author_name(self) -> str:
        return self._decoded("from").partition("<")[0].strip('" ')[:100]

    @property
    def reads_two_ways(self) -> bool:
        lines = MBOX_LINE.sub(b"", self._head).split(b"\n")
        return not all(map(HEADER_LINE.fullmatch, lines)) or any(len(self.all(name)) > 1 for name in SINGLE)

    @cached_property
    def subject(self) -> str:
        return self._decoded("subject")

    @property
    def date(self) -> datetime | None:
        with suppress(ValueError, OverflowError):
            sent = parsedate_to_datetime(self.header("date"))
            return sent.astimezone(UTC) if sent.tzinfo else sent.replace(tzinfo=UTC)
        return None

    @property
    def message_id(self) -> str:
        return next(iter(MESSAGE_ID.findall(self.header("message-id"))), "")

    @property
    def ancestors(self) -> list[str]:
        """The nearest first."""
        references = MESSAGE_ID.findall(self._decoded("references"))
        return [*MESSAGE_ID.findall(self._decoded("in-reply-to"))[:1], *references[:-50:-1], *references[:1]]

    @property
    def must_go_unanswered(self) -> bool:
        """A bounce, an out-of-office reply or a list's mail."""
        return (
            self.header("return-path") == "<>"
            or self._headers.get_content_type() == "multipart/report"
            or self.author.partition("@")[0] in ("mailer-daemon", "postmaster")
            or self._automation not in ("no", "auto-generated")
            or self.header("precedence").lower() in ("auto_reply", "bulk", "list", "junk")
            or any(map(self.has, ("x-autoreply", "x-autorespond", "list-id")))
        )

    @property
    def is_generated(self) -> bool:
        """Google marks its invitations so."""
        return self._automation == "auto-generated"

    @property
    def _automation(self) -> str:
        return re.split(r"[;( ]", self.header("auto-submitted").lower())[0] or "no"

    def _decoded(self, name: str) -> str:
        """Some programs encode a long Message-ID as if it were text."""
        value = self.header(name)[:MAX_ENCODED_CHARS]
        with suppress(MessageError, LookupError, ValueError):
            value = str(make_header(decode_header(value)))
        return one_line(storable(value))
