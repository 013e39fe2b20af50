"""From a file's bytes to its rows of text, the same however it was saved."""

import re
from pathlib import Path
from typing import NamedTuple

from meetings.transcript.files.cues import TIME
from meetings.transcript.files.names import is_stamp
from meetings.transcript.files.word import text_of_document
from willow.errors import Refusal
from willow.text import one_line, storable

MAX_BYTES = 5 * 1024 * 1024
MAX_LINES = 100_000
LEFT_OUT_ABOVE = "The text above the first speaker was left out."

OTHER_KINDS = {b"%PDF-": "a PDF", b"{\\rtf": "rich text", b"\xd0\xcf\x11\xe0": "an old or locked Office document"}
# The byte-order marks of joined files, the marks of writing direction, and the colours of text copied from a terminal.
UNSEEN = re.compile(r"[\ufeff\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]|\x1b\[[\d;]*m")
# What the services write around the speech.
STAMP = re.compile(
    rf"(?P<who>[^:>]{{1,200}}) (started|stopped) transcription|(Meeting|Transcription) ended after {TIME}.{{0,4}}"
    r"|This editable transcript was computer generated.*|Transcribed by https://otter\.ai|[-_=* ]{3,}|&nbsp;"
)
MARKDOWN = re.compile(r"#{1,6} |\*\*\S")
# A heading's marks, bold, a line in italics, a time that is a link, and an escape. What is left of each is its group.
MARKS = re.compile(
    r"^#{1,6} | \{#[^{}]{1,40}\}$|(?<![\\*])(?!(?<=\d)\*\*\d)\*\*(?!\*)|^[*_]([^*_]+)[*_]$"
    rf"|\[(@?{TIME})\]\([^() ]{{1,300}}\)|\\([!-/:-@\[-`{{-~])"
)


class Row(NamedTuple):
    number: int
    text: str
    # With its spaces as they were.
    raw: str
    after_blank: bool


def content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
    _require_size(content)
    return content


def _require_size(content: bytes | str) -> None:
    if len(content) > MAX_BYTES:
        raise Refusal(f"The transcript is over the limit of {MAX_BYTES // 2**20} MB.")


def text_of(content: bytes) -> str:
    _require_size(content)
    for signature, kind in OTHER_KINDS.items():
        if content.startswith(signature):
            raise Refusal(f"The file is {kind}. Save it as .docx, .vtt or .txt and try again.")
    try:
        text = text_of_document(content) if content.startswith(b"PK\x03\x04") else content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal("The transcript is not UTF-8 text. Save it as UTF-8 (.vtt, .srt or .txt) and try again.")
    _require_size(text)
    return UNSEEN.sub("", storable(text))


def rows_of(text: str) -> list[Row]:
    if len(lines := text.splitlines()) > MAX_LINES:
        raise Refusal(f"The transcript is over the limit of {MAX_LINES:,} lines.")
    rows, after_blank = [], True
    for number, raw in enumerate(lines, 1):
        if line := one_line(raw):
            rows.append(Row(number, line, raw, after_blank))
        after_blank = not line
    return rows


def without_markdown(rows: list[Row]) -> list[Row]:
    """And without the services' stamps. Google Docs and Willow itself save transcripts as Markdown."""
    if any(MARKDOWN.match(row.text) for row in rows):
        rows = [row._replace(text=MARKS.sub(r"\1\2\3", row.text).strip()) for row in rows]
    return [row for row in rows if row.text and not is_stamp(STAMP, row.text)]


def texts(rows: list[Row]) -> list[str]:
    return [row.text for row in rows]


def in_doubt(rows: list[Row]) -> list[str]:
    """The remark on rows that might have named a speaker, and were read as speech."""
    if not rows:
        return []
    others = f", as were {len(rows) - 1:,} more like it" if rows[1:] else ""
    return [f'Line {rows[0].number} ("{rows[0].text[:40]}") may name a speaker, but was read as speech{others}.']
