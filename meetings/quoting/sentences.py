"""Something that was said, ready to be quoted."""

from typing import NamedTuple

from meetings.chat.text import shorten
from meetings.summary.record import QUOTE_CHARS
from meetings.summary.structure import Evidence, Point
from meetings.transcript.lines import Said, clock


class Sentence(NamedTuple):
    line: Said
    text: str

    def __str__(self) -> str:
        return f"“{self.text}” ({self.line.speaker}, {clock(self.line.start)})"

    def evidence(self) -> Evidence:
        id, speaker, _, start, finish = self.line
        quote = shorten(self.text, QUOTE_CHARS)
        return Evidence(quote=quote, speaker=speaker, start=start, finish=finish, line_id=id or None)

    def point(self) -> Point:
        return Point(text=self.evidence().quote, evidence=self.evidence())
