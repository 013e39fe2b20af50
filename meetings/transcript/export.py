"""A transcript as a file. What people said stays text in each format."""

import html
import re
from collections.abc import Iterable

from django.utils import timezone

from meetings.models import Meeting
from meetings.transcript.lines import Said, clock
from willow.text import one_line

# Apart, since one pattern for both is searched several times more slowly.
MARKUP = re.compile(r"[\\`*_\[\]<>&~|]")
HEADING = re.compile(r"#|[=-][=\s-]*$")


def _escaped(text: str) -> str:
    """On one line, since what follows a line break could be a heading."""
    text = MARKUP.sub(r"\\\g<0>", one_line(text))
    return f"\\{text}" if HEADING.match(text) else text


def _summary_line(line: str) -> str:
    """A point keeps its dash."""
    return f"- {_escaped(line[2:])}" if line.startswith("- ") and line.strip("- ") else _escaped(line)


def markdown(meeting: Meeting, lines: Iterable[Said], summary: str = "") -> str:
    title = meeting.title or f"{meeting.get_service_display()} call"
    heading = f"# {_escaped(title)}, {timezone.localtime(meeting.starts_at):%Y-%m-%d %H:%M %Z}"
    said = (f"**{_escaped(line.speaker)}** ({clock(line.start)}): {_escaped(line.text)}" for line in lines)
    # Two spaces keep a line's end in Markdown.
    before = ["## Summary", "  \n".join(map(_summary_line, summary.splitlines())), "## Transcript"] if summary else []
    return "\n\n".join([heading, *before, *said]) + "\n"


def _timestamp(seconds: float) -> str:
    whole, milliseconds = divmod(max(round(seconds * 1000), 0), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}.{milliseconds:03}"


def vtt(meeting: Meeting, lines: Iterable[Said]) -> str:
    cues = (
        f"{_timestamp(line.start)} --> {_timestamp(max(line.finish, line.start + 0.5))}\n"
        f"<v {html.escape(one_line(line.speaker), quote=False)}>{html.escape(one_line(line.text), quote=False)}"
        for line in lines
    )
    return "\n\n".join(["WEBVTT", *cues]) + "\n"


FORMATS = {"md": (markdown, "text/markdown; charset=utf-8"), "vtt": (vtt, "text/vtt; charset=utf-8")}
